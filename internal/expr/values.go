package expr

import (
	"errors"
	"reflect"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/pombo/pombo/internal/jsonindex"
)

// Scalars are cel-go's own values, apart from *number. Lists and maps are these types.
type (
	// items is a list that an expression built.
	items []ref.Val
	// members is a map that an expression built. Its keys keep the order in which they were written.
	members []member
	member  struct{ key, value ref.Val }
	// stored is an array or object in the event's data.
	stored struct {
		opaque
		document *jsonindex.Document
		node     jsonindex.Node
	}
)

// opaque fills in the methods of ref.Val that only cel-go's functions call.
// Those functions get exported copies instead.
type opaque struct{}

func (opaque) ConvertToNative(reflect.Type) (any, error) { return nil, errors.ErrUnsupported }
func (opaque) ConvertToType(ref.Type) ref.Val            { return types.NoSuchOverloadErr() }
func (opaque) Equal(ref.Val) ref.Val                     { return types.NoSuchOverloadErr() }
func (opaque) Value() any                                { return nil }

func (items) ConvertToNative(reflect.Type) (any, error) { return nil, errors.ErrUnsupported }
func (items) ConvertToType(ref.Type) ref.Val            { return types.NoSuchOverloadErr() }
func (items) Equal(ref.Val) ref.Val                     { return types.NoSuchOverloadErr() }
func (items) Value() any                                { return nil }
func (items) Type() ref.Type                            { return types.ListType }

func (members) ConvertToNative(reflect.Type) (any, error) { return nil, errors.ErrUnsupported }
func (members) ConvertToType(ref.Type) ref.Val            { return types.NoSuchOverloadErr() }
func (members) Equal(ref.Val) ref.Val                     { return types.NoSuchOverloadErr() }
func (members) Value() any                                { return nil }
func (members) Type() ref.Type                            { return types.MapType }

func (s *stored) Type() ref.Type {
	if s.document.Kind(s.node) == '[' {
		return types.ListType
	}
	return types.MapType
}

func valueAt(document *jsonindex.Document, n jsonindex.Node) ref.Val {
	switch document.Kind(n) {
	case '"':
		return types.String(document.String(n))
	case '0':
		return readNumber(document.Literal(n))
	case 't':
		return types.True
	case 'f':
		return types.False
	case 'n':
		return types.NullValue
	default:
		return &stored{document: document, node: n}
	}
}

// read calls valueAt, and charges for it.
func (e *evaluation) read(document *jsonindex.Document, n jsonindex.Node) ref.Val {
	e.Spend(lookupCost)
	if document.Kind(n) == '0' {
		e.Spend(4 * int64(len(document.Literal(n))))
	}
	return valueAt(document, n)
}

func isList(v ref.Val) bool       { return v.Type() == types.ListType }
func isMap(v ref.Val) bool        { return v.Type() == types.MapType }
func isCollection(v ref.Val) bool { return isList(v) || isMap(v) }

// length returns the size of a list or a map.
func length(v ref.Val) int {
	switch v := v.(type) {
	case items:
		return len(v)
	case members:
		return len(v)
	default:
		s := v.(*stored)
		return s.document.Len(s.node)
	}
}

// each visits a list's items or a map's keys, until visit returns false. It reports whether it reached the end.
func (e *evaluation) each(collection ref.Val, visit func(ref.Val) bool) bool {
	if isMap(collection) {
		return e.eachMember(collection, func(key, _ ref.Val) bool { return visit(key) })
	}
	if s, ok := collection.(*stored); ok {
		for item := range s.document.Items(s.node) {
			if !visit(e.read(s.document, item)) {
				return false
			}
		}
		return true
	}
	for _, item := range collection.(items) {
		if e.Spend(stepCost); !visit(item) {
			return false
		}
	}
	return true
}

// eachMember is each for a map's keys and values.
func (e *evaluation) eachMember(object ref.Val, visit func(key, value ref.Val) bool) bool {
	if s, ok := object.(*stored); ok {
		for name, value := range s.document.Members(s.node) {
			e.Spend(lookupCost + int64(len(s.document.Literal(name)))/8)
			if !visit(e.read(s.document, name), e.read(s.document, value)) {
				return false
			}
		}
		return true
	}
	for _, m := range object.(members) {
		if e.Spend(stepCost); !visit(m.key, m.value) {
			return false
		}
	}
	return true
}

// find returns a map's value or a list's item, or nil if there is none.
func (e *evaluation) find(container, key ref.Val) ref.Val {
	e.Spend(stepCost)
	s, isStored := container.(*stored)
	if isList(container) {
		i, ok := wholeNumber(key)
		switch {
		case !ok:
			return noOverload("a list's index", key)
		case i < 0 || i >= int64(length(container)):
			return nil
		case isStored:
			return e.read(s.document, s.document.Item(s.node, int(i)))
		default:
			return container.(items)[i]
		}
	}
	if name, ok := key.(types.String); ok && isStored {
		e.Spend(stepCost + int64(len(name))/4)
		if value, found := s.document.Member(s.node, string(name)); found {
			return e.read(s.document, value)
		}
	}
	object, _ := container.(members)
	for _, m := range object {
		if e.equal(m.key, key) {
			return m.value
		}
	}
	return nil
}

// index evaluates container[key]. It gives an optional if asked to, or if the container is one.
func (e *evaluation) index(container, key ref.Val, optional bool) ref.Val {
	e.Spend(stepCost)
	switch c := container.(type) {
	case *types.Err:
		return c
	case *types.Optional:
		if !c.HasValue() {
			return c
		}
		container, optional = c.GetValue(), true
	}
	found := e.find(container, key)
	switch {
	case found == nil && optional:
		return types.OptionalNone
	case found == nil:
		e.Spend(2 * lookupCost)
		return types.WrapErr(missingError{key})
	case optional && !types.IsError(found):
		return e.optionalOf(found)
	default:
		return found
	}
}

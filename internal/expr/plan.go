package expr

import (
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// A node evaluates one part of an expression. A failure is a *types.Err value,
// because CEL's && and || can overlook one.
type node func(*evaluation) ref.Val

// A planner turns a checked tree into nodes.
type planner struct {
	*language
	tree        *ast.AST
	literals    map[int64]ref.Val // the original literals, where disguiseNumber has replaced them
	conversions map[int64]string  // likewise
	scope       []string          // the loop variables in reach, by their place in evaluation.locals
	locals      int
	parsing     int64 // the work that its patterns take to parse
	err         error
}

func (p *planner) plan(e ast.Expr) node {
	if value, ok := p.constant(e); ok {
		return func(*evaluation) ref.Val { return value }
	}
	switch e.Kind() {
	case ast.IdentKind:
		return p.variable(e)
	case ast.SelectKind:
		return p.selection(e.AsSelect())
	case ast.CallKind:
		return p.call(e)
	case ast.ListKind:
		return p.list(e.AsList())
	case ast.MapKind:
		return p.object(e.AsMap())
	case ast.StructKind:
		return p.message(e.AsStruct())
	default:
		return p.loop(e.AsComprehension())
	}
}

func (p *planner) planAll(list []ast.Expr) []node {
	nodes := make([]node, len(list))
	for i, e := range list {
		nodes[i] = p.plan(e)
	}
	return nodes
}

// constant returns the value of a literal, or of a list of literals.
func (p *planner) constant(e ast.Expr) (ref.Val, bool) {
	switch e.Kind() {
	case ast.LiteralKind:
		value, ok := p.literals[e.ID()]
		if !ok {
			value = e.AsLiteral()
		}
		if double, ok := value.(types.Double); ok {
			return &number{near: float64(double), exact: exactly(double)}, true
		}
		return value, true
	case ast.ListKind:
		list := items{}
		for _, element := range e.AsList().Elements() {
			item, ok := p.constant(element)
			if !ok {
				return nil, false
			}
			list = append(list, item)
		}
		return list, len(e.AsList().OptionalIndices()) == 0
	default:
		return nil, false
	}
}

var variables = map[string]node{
	"data":       (*evaluation).root,
	"id":         func(e *evaluation) ref.Val { return types.String(e.event.ID) },
	"tenant":     func(e *evaluation) ref.Val { return types.String(e.event.Tenant) },
	"timestamp":  func(e *evaluation) ref.Val { return types.String(e.event.Timestamp) },
	typeVariable: func(e *evaluation) ref.Val { return types.String(e.event.Type) },
	"tags": func(e *evaluation) ref.Val {
		tags := e.makeList(len(e.event.Tags))
		for _, tag := range e.event.Tags {
			tags = append(tags, types.String(tag))
		}
		return tags
	},
}

func (p *planner) variable(e ast.Expr) node {
	for i, name := range slices.Backward(p.scope) {
		if name == e.AsIdent() {
			return func(e *evaluation) ref.Val { return e.locals[i] }
		}
	}
	name := strings.TrimPrefix(e.AsIdent(), ".")
	if read, ok := variables[name]; ok {
		return read
	}
	value, ok := p.env.CELTypeProvider().FindIdent(name) // a type, such as string
	if !ok {
		value = types.NewErr("%s has no value", name)
	}
	return func(*evaluation) ref.Val { return value }
}

func (p *planner) selection(s ast.SelectExpr) node {
	operand, field := p.plan(s.Operand()), ref.Val(types.String(s.FieldName()))
	if !s.IsTestOnly() {
		return func(e *evaluation) ref.Val { return e.index(operand(e), field, false) }
	}
	return func(e *evaluation) ref.Val {
		found := e.index(operand(e), field, true)
		if optional, ok := found.(*types.Optional); ok {
			return types.Bool(optional.HasValue())
		}
		return found
	}
}

// entry plans an item of a list or a value of a map. The node gives nil for an optional entry that is absent.
func (p *planner) entry(e ast.Expr, isOptional bool) node {
	value := p.plan(e)
	if !isOptional {
		return value
	}
	return func(e *evaluation) ref.Val {
		switch v := value(e).(type) {
		case *types.Err:
			return v
		case *types.Optional:
			if !v.HasValue() {
				return nil
			}
			return v.GetValue()
		default:
			return noOverload("?", v)
		}
	}
}

func (p *planner) list(l ast.ListExpr) node {
	var elements []node
	for i, element := range l.Elements() {
		elements = append(elements, p.entry(element, l.IsOptional(int32(i))))
	}
	return func(e *evaluation) ref.Val {
		list := e.makeList(len(elements))
		for _, element := range elements {
			if item := element(e); types.IsError(item) {
				return item
			} else if item != nil {
				list = append(list, item)
			}
		}
		return list
	}
}

func (p *planner) object(m ast.MapExpr) node {
	var keys, values []node
	distinct, seen := true, map[types.String]bool{}
	for _, entry := range m.Entries() {
		entry := entry.AsMapEntry()
		keys, values = append(keys, p.plan(entry.Key())), append(values, p.entry(entry.Value(), entry.IsOptional()))
		name, isName := entry.Key().AsLiteral().(types.String)
		distinct = distinct && isName && !seen[name]
		seen[name] = true
	}
	return func(e *evaluation) ref.Val {
		e.Spend(lookupCost + 2*stepCost*int64(len(keys)))
		e.Hold(valueBytes/2 + valueBytes*int64(len(keys)))
		object := make(members, 0, len(keys))
		for i := range keys {
			key, value := keys[i](e), values[i](e)
			if failure := firstFailure(key, value); failure != nil {
				return failure
			}
			if key.Type() != types.StringType && key.Type() != types.BoolType && !isNumber(key) {
				return noOverload("a map's key", key)
			}
			if !distinct { // the last of a repeated key counts
				object = slices.DeleteFunc(object, func(m member) bool { return e.equal(m.key, key) })
			}
			if value != nil {
				object = append(object, member{key, value})
			}
		}
		return object
	}
}

// message plans one of the protobuf messages that CEL has built in, such as google.protobuf.Duration{seconds: 1}.
func (p *planner) message(s ast.StructExpr) node {
	var names []string
	var values []node
	for _, field := range s.Fields() {
		field := field.AsStructField()
		names, values = append(names, field.Name()), append(values, p.entry(field.Value(), field.IsOptional()))
	}
	provider, name := p.env.CELTypeProvider(), s.TypeName()
	return func(e *evaluation) ref.Val {
		e.Spend(20 * callCost)
		fields := map[string]ref.Val{}
		for i, field := range values {
			if value := field(e); types.IsError(value) {
				return value
			} else if value != nil {
				fields[names[i]] = e.export(value)
			}
		}
		return e.adopt(provider.NewValue(name, fields))
	}
}

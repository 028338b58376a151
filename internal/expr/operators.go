package expr

import (
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// An operator is a function of two values, neither of which is a failure.
type operator func(e *evaluation, a, b ref.Val) ref.Val

var binaryOperators = map[string]operator{
	operators.Equals:        func(e *evaluation, a, b ref.Val) ref.Val { return types.Bool(e.equal(a, b)) },
	operators.NotEquals:     func(e *evaluation, a, b ref.Val) ref.Val { return types.Bool(!e.equal(a, b)) },
	operators.Less:          ordering("<", func(order int) bool { return order < 0 }),
	operators.LessEquals:    ordering("<=", func(order int) bool { return order <= 0 }),
	operators.Greater:       ordering(">", func(order int) bool { return order > 0 }),
	operators.GreaterEquals: ordering(">=", func(order int) bool { return order >= 0 }),
	operators.Index:         func(e *evaluation, a, b ref.Val) ref.Val { return e.index(a, b, false) },
	operators.OptIndex:      func(e *evaluation, a, b ref.Val) ref.Val { return e.index(a, b, true) },
	operators.OptSelect:     func(e *evaluation, a, b ref.Val) ref.Val { return e.index(a, b, true) },
	operators.In:            (*evaluation).in,
	operators.OldIn:         (*evaluation).in,
	overloads.DeprecatedIn:  (*evaluation).in,
	operators.Add:           (*evaluation).plus,
	operators.Subtract:      (*evaluation).minus,
	operators.Multiply:      func(e *evaluation, a, b ref.Val) ref.Val { return e.calculate('*', a, b) },
	operators.Divide:        func(e *evaluation, a, b ref.Val) ref.Val { return e.calculate('/', a, b) },
	operators.Modulo:        func(e *evaluation, a, b ref.Val) ref.Val { return e.calculate('%', a, b) },
}

// byteLength returns the length of a string or of bytes, and 0 for anything else.
func byteLength(v ref.Val) int64 {
	switch v := v.(type) {
	case types.String:
		return int64(len(v))
	case types.Bytes:
		return int64(len(v))
	default:
		return 0
	}
}

func (e *evaluation) equal(a, b ref.Val) bool {
	e.Spend(stepCost + min(byteLength(a), byteLength(b))/16)
	switch a := a.(type) {
	case types.String:
		b, ok := b.(types.String)
		return ok && a == b
	case types.Int, types.Uint, types.Double, *number:
		order, ok := e.compareNumbers(a, b)
		return ok && order == 0
	case *types.Optional:
		b, ok := b.(*types.Optional)
		return ok && a.HasValue() == b.HasValue() && (!a.HasValue() || e.equal(a.GetValue(), b.GetValue()))
	case items, members, *stored:
		if e.Spend(lookupCost); a.Type() != b.Type() || length(a) != length(b) {
			return false
		}
		if isMap(a) {
			return e.eachMember(a, func(key, value ref.Val) bool {
				other := e.find(b, key)
				return other != nil && e.equal(value, other)
			})
		}
		i := types.IntNegOne
		return e.each(a, func(item ref.Val) bool {
			i++
			return e.equal(item, e.find(b, i))
		})
	default:
		return types.Equal(a, b) == types.True
	}
}

// compare orders two values, if they have an order.
func (e *evaluation) compare(a, b ref.Val) (order int, ok bool) {
	e.Spend(stepCost + min(byteLength(a), byteLength(b))/16)
	if isNumber(a) {
		return e.compareNumbers(a, b)
	}
	comparer, ok := a.(traits.Comparer)
	if !ok || a.Type() != b.Type() {
		return 0, false
	}
	result, ok := comparer.Compare(b).(types.Int)
	return int(result), ok
}

func ordering(symbol string, holds func(order int) bool) operator {
	return func(e *evaluation, a, b ref.Val) ref.Val {
		order, ok := e.compare(a, b)
		if !ok {
			e.Spend(callCost)
			return noOverload(symbol, a, b)
		}
		return types.Bool(holds(order))
	}
}

func (e *evaluation) in(wanted, collection ref.Val) ref.Val {
	switch {
	case isMap(collection):
		return types.Bool(e.find(collection, wanted) != nil)
	case isList(collection):
		return types.Bool(!e.each(collection, func(item ref.Val) bool { return !e.equal(wanted, item) }))
	default:
		return noOverload("in", wanted, collection)
	}
}

func (e *evaluation) plus(a, b ref.Val) ref.Val {
	if isNumber(a) {
		return e.calculate('+', a, b)
	}
	if isList(a) && isList(b) {
		return e.appendAll(e.appendAll(e.makeList(length(a)+length(b)), a), b)
	}
	if adder, ok := a.(traits.Adder); ok && (a.Type() == b.Type() || isTime(a) && isTime(b)) {
		e.makeString(byteLength(a) + byteLength(b))
		return adder.Add(b)
	}
	return noOverload("+", a, b)
}

func (e *evaluation) minus(a, b ref.Val) ref.Val {
	if isTime(a) && isTime(b) {
		e.Spend(callCost)
		return a.(traits.Subtractor).Subtract(b)
	}
	return e.calculate('-', a, b)
}

func isTime(v ref.Val) bool { return v.Type() == types.TimestampType || v.Type() == types.DurationType }

// appendAll appends a list's items to one that has room for them.
func (e *evaluation) appendAll(list items, more ref.Val) items {
	e.each(more, func(item ref.Val) bool {
		list = append(list, item)
		return true
	})
	return list
}

package expr

import (
	"cmp"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

func (p *planner) call(e ast.Expr) node {
	call := e.AsCall()
	name, operands := cmp.Or(p.conversions[e.ID()], call.FunctionName()), call.Args()
	if call.IsMemberFunction() {
		operands = append([]ast.Expr{call.Target()}, operands...)
	}
	args := p.planAll(operands)
	switch name {
	case operators.LogicalAnd:
		return logical(args, types.False)
	case operators.LogicalOr:
		return logical(args, types.True)
	case operators.Conditional:
		return conditional(args[0], args[1], args[2])
	case operators.NotStrictlyFalse, operators.OldNotStrictlyFalse: //nolint:staticcheck // a filter may call it by this name
		return func(e *evaluation) ref.Val { return types.Bool(args[0](e) != types.False) }
	case operators.LogicalNot:
		return conditional(args[0], func(*evaluation) ref.Val { return types.False }, func(*evaluation) ref.Val { return types.True })
	case "or", "orValue":
		return fallback(name, args[0], args[1])
	case overloads.Matches:
		return binary(matches(p.pattern(operands[1])), args[0], args[1])
	case overloads.TypeConvertDyn:
		return args[0]
	}
	if operate, ok := binaryOperators[name]; ok {
		return binary(operate, args[0], args[1])
	}
	compute, ok := p.functions[name]
	if !ok {
		p.err = p.mistake(p.tree, e, "%s cannot be used here", name)
	}
	return func(e *evaluation) ref.Val {
		e.Spend(lookupCost)
		values := make([]ref.Val, len(args))
		for i, arg := range args {
			if values[i] = arg(e); types.IsError(values[i]) {
				return values[i]
			}
		}
		return compute(e, values)
	}
}

func binary(operate operator, left, right node) node {
	return func(e *evaluation) ref.Val {
		e.Spend(stepCost)
		a := left(e)
		if types.IsError(a) {
			return a
		}
		b := right(e)
		if types.IsError(b) {
			return b
		}
		return operate(e, a, b)
	}
}

func firstFailure(a, b ref.Val) ref.Val {
	if types.IsError(a) {
		return a
	}
	if types.IsError(b) {
		return b
	}
	return nil
}

// condition evaluates what must be true or false, and gives that or a failure.
// Whatever it built on the way is garbage, so its memory is given back.
func (e *evaluation) condition(test node) ref.Val {
	e.Spend(stepCost)
	mark := e.Held()
	v := test(e)
	e.Release(mark)
	switch v.(type) {
	case types.Bool, *types.Err:
		return v
	default:
		return noOverload("a condition", v)
	}
}

// logical plans && and ||. A term that decides the result outweighs a failure in
// another, and any other failure outweighs a missing field, which would hide it.
func logical(terms []node, decisive types.Bool) node {
	return func(e *evaluation) ref.Val {
		var failure ref.Val
		for _, term := range terms {
			v := e.condition(term)
			if truth, ok := v.(types.Bool); ok && truth == decisive {
				return v
			} else if !ok && (failure == nil || isMissing(failure) && !isMissing(v)) {
				failure = v
			}
		}
		if failure != nil {
			return failure
		}
		return !decisive
	}
}

func conditional(test, then, otherwise node) node {
	return func(e *evaluation) ref.Val {
		v := e.condition(test)
		if truth, ok := v.(types.Bool); !ok {
			return v
		} else if truth {
			return then(e)
		}
		return otherwise(e)
	}
}

// fallback plans an optional's or and orValue, which evaluate their argument only if they need it.
func fallback(name string, first, second node) node {
	return func(e *evaluation) ref.Val {
		e.Spend(stepCost)
		switch v := first(e).(type) {
		case *types.Err:
			return v
		case *types.Optional:
			if !v.HasValue() {
				return second(e)
			}
			if name == "or" {
				return v
			}
			return v.GetValue()
		default:
			return noOverload(name, v)
		}
	}
}

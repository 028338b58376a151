package expr

import (
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// loop plans a comprehension, which is what macros such as exists and map expand to.
func (p *planner) loop(c ast.ComprehensionExpr) node {
	source, initial := p.plan(c.IterRange()), p.plan(c.AccuInit())
	total, item := len(p.scope), len(p.scope)+1
	p.scope = append(p.scope, c.AccuVar(), c.IterVar())
	p.locals = max(p.locals, len(p.scope))
	defer func() { p.scope = p.scope[:total] }()
	if keep, element, ok := collects(c); ok {
		return collect(source, p.plan(keep), p.plan(element), item)
	}
	more, step := p.plan(c.LoopCondition()), p.plan(c.LoopStep())
	p.scope = p.scope[:item]
	result := p.plan(c.Result())
	return func(e *evaluation) ref.Val {
		e.Spend(lookupCost)
		over := source(e)
		if !isCollection(over) {
			return notCollection(over)
		}
		e.locals[total] = initial(e)
		e.each(over, func(v ref.Val) bool {
			e.locals[item] = v
			if more(e) != types.True {
				return false
			}
			e.locals[total] = step(e)
			return true
		})
		return result(e)
	}
}

// collects recognises map and filter. Their step is `total + [element]`, perhaps
// under a condition, and as written it would copy the list for every item.
func collects(c ast.ComprehensionExpr) (keep, element ast.Expr, ok bool) {
	keep, step := c.LoopCondition(), c.LoopStep().AsCall() // the loop's condition is always true
	if step.FunctionName() == operators.Conditional {
		keep, step = step.Args()[0], step.Args()[1].AsCall()
	}
	if step.FunctionName() != operators.Add || step.Args()[1].AsList().Size() != 1 {
		return nil, nil, false
	}
	return keep, step.Args()[1].AsList().Elements()[0], true
}

func collect(source, keep, element node, item int) node {
	return func(e *evaluation) ref.Val {
		e.Spend(lookupCost)
		over := source(e)
		if !isCollection(over) {
			return notCollection(over)
		}
		list := items{}
		var failure ref.Val
		e.each(over, func(v ref.Val) bool {
			e.locals[item] = v
			if v = e.condition(keep); v == types.False {
				return true
			} else if v == types.True {
				v = element(e)
			}
			if types.IsError(v) {
				failure = v
				return false
			}
			list = e.add(list, v)
			return true
		})
		if failure != nil {
			return failure
		}
		return list
	}
}

func notCollection(v ref.Val) ref.Val {
	if types.IsError(v) {
		return v
	}
	return noOverload("a loop", v)
}

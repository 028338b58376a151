package expr

import (
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
)

// These change an expression for the type checker's sake, and keep its meaning.

// disguiseNumber makes every number look like an int to the type checker, which
// would otherwise refuse 200 * 1.2. It notes what was written for the plan.
func (p *planner) disguiseNumber(e ast.Expr) {
	factory := ast.NewExprFactory()
	switch e.Kind() {
	case ast.LiteralKind:
		if isNumber(e.AsLiteral()) {
			p.literals[e.ID()] = e.AsLiteral()
			e.SetKindCase(factory.NewLiteral(e.ID(), types.IntOne))
		}
	case ast.CallKind:
		call := e.AsCall()
		if name := call.FunctionName(); !call.IsMemberFunction() && (name == overloads.TypeConvertDouble || name == overloads.TypeConvertUint) {
			p.conversions[e.ID()] = name
			e.SetKindCase(factory.NewCall(e.ID(), overloads.TypeConvertInt, call.Args()...))
		}
	}
}

// flattenType wraps the contents of a list, a map or an optional in dyn(), so that
// types do not nest. The checker's time is exponential in their depth, and it
// cannot be stopped: 200 bytes of .map(a, {a: a}) would take it many seconds.
func flattenType(e ast.Expr, lastID *int64) {
	factory := ast.NewExprFactory()
	wrap := func(parts ...ast.Expr) (wrapped []ast.Expr) {
		for _, part := range parts {
			if part.Kind() != ast.LiteralKind {
				*lastID++
				part = factory.NewCall(*lastID, overloads.TypeConvertDyn, part)
			}
			wrapped = append(wrapped, part)
		}
		return wrapped
	}
	switch e.Kind() {
	case ast.ListKind:
		e.SetKindCase(factory.NewList(e.ID(), wrap(e.AsList().Elements()...), e.AsList().OptionalIndices()))
	case ast.MapKind:
		var entries []ast.EntryExpr
		for _, entry := range e.AsMap().Entries() {
			old := entry.AsMapEntry()
			parts := wrap(old.Key(), old.Value())
			entries = append(entries, factory.NewMapEntry(entry.ID(), parts[0], parts[1], old.IsOptional()))
		}
		e.SetKindCase(factory.NewMap(e.ID(), entries))
	case ast.CallKind:
		call := e.AsCall()
		switch name := call.FunctionName(); name {
		case "of", "ofNonZeroValue", "optional.of", overloads.TypeConvertType:
			if call.IsMemberFunction() {
				e.SetKindCase(factory.NewMemberCall(e.ID(), name, call.Target(), wrap(call.Args()...)...))
			} else {
				e.SetKindCase(factory.NewCall(e.ID(), name, wrap(call.Args()...)...))
			}
		}
	}
}

package subscriptions

import (
	"errors"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"

	"github.com/pombo/pombo/internal/problem"
)

const (
	filterBytes = 2048
	filterCost  = 10_000 // in CEL's units, about one for each operation
)

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable(typeVariable, cel.StringType), cel.Variable("data", cel.DynType),
		cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(),
		cel.ASTValidators(cel.ValidateRegexLiterals(), cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
	)
})

type filter struct {
	program cel.Program
}

func compileFilter(source string) (*filter, error) {
	if source == "" {
		return nil, nil
	}
	if len(source) > filterBytes {
		return nil, problem.Invalid("filter: may have %d bytes at most", filterBytes)
	}
	env, err := environment()
	if err != nil {
		return nil, err
	}
	tree, issues := env.Parse(source)
	if issues.Err() == nil {
		if err := renameType(tree); err != nil {
			return nil, err
		}
		tree, issues = env.Check(tree)
	}
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, problem.Invalid("filter: line %d, column %d: %.300s", first.Location.Line(), first.Location.Column()+1, first.Message)
	}
	if result := tree.OutputType(); !result.IsExactType(cel.BoolType) && !result.IsExactType(cel.DynType) {
		return nil, problem.Invalid("filter: gives a %s; it must give true or false, as data.amount > 100 does", result)
	}
	program, err := env.Program(tree, cel.CostLimit(filterCost), cel.EvalOptions(cel.OptOptimize))
	if err != nil {
		return nil, problem.Invalid("filter: %v", err)
	}
	return &filter{program}, nil
}

// CEL keeps the name "type" for itself, so the variable goes by another inside.
const typeVariable = "@type"

func renameType(tree *cel.Ast) (err error) {
	ast.PreOrderVisit(tree.NativeRep().Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.IdentKind && e.AsIdent() == "type" {
			e.SetKindCase(ast.NewExprFactory().NewIdent(e.ID(), typeVariable))
		}
		if e.Kind() == ast.ComprehensionKind && (e.AsComprehension().IterVar() == "type" || e.AsComprehension().AccuVar() == "type") {
			err = problem.Invalid("filter: a loop's variable is called type, which is the event's; give it another name")
		}
	}))
	return err
}

func (f *filter) matches(event *Candidate) (bool, error) {
	result, _, err := f.program.Eval(activation{event})
	if err != nil {
		return false, err
	}
	match, ok := result.(types.Bool)
	if !ok {
		return false, errors.New("the filter gave a " + result.Type().TypeName() + ", not true or false")
	}
	return bool(match), nil
}

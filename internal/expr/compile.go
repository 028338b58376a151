package expr

import (
	"fmt"
	"maps"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"

	"github.com/pombo/pombo/internal/problem"
)

// CEL reserves the name "type", so the variable is renamed to this before the expression is checked.
const typeVariable = "@type"

// A language is the CEL that one setting takes.
type language struct {
	setting   string
	maxBytes  int
	env       *cel.Env
	functions map[string]function
}

var filters = sync.OnceValue(func() *language { return newLanguage("filter", 2<<10) })

var transforms = sync.OnceValue(func() *language {
	l := newLanguage("transform", 16<<10,
		cel.Variable("id", cel.StringType), cel.Variable("tenant", cel.StringType), cel.Variable("timestamp", cel.StringType),
		// The versions are fixed so that an upgrade adds no function whose cost is unknown.
		ext.Strings(ext.StringsVersion(5)), ext.Lists(ext.ListsVersion(5)),
	)
	maps.Copy(l.functions, listFunctions(l.functions["reverse"]))
	maps.Copy(l.functions, textFunctions(l.functions))
	return l
})

func newLanguage(setting string, maxBytes int, options ...cel.EnvOption) *language {
	env, err := cel.NewEnv(append(options,
		cel.Variable(typeVariable, cel.StringType), cel.Variable("data", cel.DynType), cel.Variable("tags", cel.ListType(cel.StringType)),
		cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals()),
	)...)
	if err != nil {
		panic(err) // the options are constant
	}
	return &language{setting: setting, maxBytes: maxBytes, env: env, functions: functionsOf(env)}
}

// A program is a compiled expression.
type program struct {
	root   node
	locals int
	result *cel.Type
}

func (l *language) compile(source string) (*program, error) {
	if len(source) > l.maxBytes {
		return nil, problem.Invalid("%s: may have %d bytes at most", l.setting, l.maxBytes)
	}
	p := &planner{language: l, literals: map[int64]ref.Val{}, conversions: map[int64]string{}}
	tree, err := l.check(source, p.disguiseNumber)
	if err != nil {
		// A protobuf message, such as google.protobuf.DoubleValue, needs its numbers' real types.
		asWritten, again := l.check(source, func(ast.Expr) {})
		if again != nil {
			return nil, err
		}
		tree = asWritten
	}
	p.tree = tree.NativeRep()
	root := p.plan(p.tree.Expr())
	if p.err != nil {
		return nil, p.err
	}
	return &program{root: root, locals: p.locals, result: tree.OutputType()}, nil
}

// check parses source, lets rewrite change each node, and checks the types.
func (l *language) check(source string, rewrite func(ast.Expr)) (_ *cel.Ast, err error) {
	tree, issues := l.env.Parse(source)
	if issues.Err() == nil {
		lastID := ast.MaxID(tree.NativeRep())
		ast.PostOrderVisit(tree.NativeRep().Expr(), ast.NewExprVisitor(func(e ast.Expr) {
			if e.Kind() == ast.IdentKind && e.AsIdent() == "type" {
				e.SetKindCase(ast.NewExprFactory().NewIdent(e.ID(), typeVariable))
			}
			if e.Kind() == ast.ComprehensionKind && (e.AsComprehension().IterVar() == "type" || e.AsComprehension().AccuVar() == "type") {
				err = l.mistake(tree.NativeRep(), e, "a loop's variable is called type, which is the event's; give it another name")
			}
			rewrite(e)
			flattenType(e, &lastID)
		}))
		if err != nil {
			return nil, err
		}
		tree, issues = l.env.Check(tree)
	}
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, l.mistakeAt(first.Location.Line(), first.Location.Column(), first.Message)
	}
	return tree, nil
}

func (l *language) mistake(tree *ast.AST, e ast.Expr, format string, args ...any) error {
	place := tree.SourceInfo().GetStartLocation(e.ID())
	return l.mistakeAt(place.Line(), place.Column(), fmt.Sprintf(format, args...))
}

func (l *language) mistakeAt(line, column int, message string) error {
	return problem.Invalid("%s: line %d, column %d: %.300s", l.setting, max(line, 1), max(column, 0)+1, message)
}

package expr

import (
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/pombo/pombo/internal/regex"
	"github.com/pombo/pombo/internal/work"
)

const (
	maxPatternBytes  = 4 << 10
	keptInstructions = 4096 // a larger pattern is not kept with its expression
	maxParsing       = 20 * work.Millisecond
	instructionBytes = 64
)

// pattern parses a pattern that is a literal. It returns nil for any other, and
// for a costly one, which is left to each evaluation and its budget.
func (p *planner) pattern(e ast.Expr) *regex.Pattern {
	source, ok := e.AsLiteral().(types.String)
	if p.parsing += regex.ParseCost(string(source)); !ok || p.parsing > maxParsing {
		return nil
	}
	pattern, err := regex.Parse(string(source))
	if err != nil {
		p.err = p.mistake(p.tree, e, "%v", err)
	}
	if err != nil || pattern.Size > keptInstructions {
		return nil
	}
	return pattern
}

// matches returns the operator for matches(), whose pattern may have been parsed already.
func matches(kept *regex.Pattern) operator {
	return func(e *evaluation, a, b ref.Val) ref.Val {
		text, isText := a.(types.String)
		source, isSource := b.(types.String)
		if !isText || !isSource {
			return noOverload(overloads.Matches, a, b)
		}
		pattern := kept
		if pattern == nil {
			if failure := e.parsePattern(string(source)); failure != nil {
				return failure
			}
			pattern = e.pattern
		}
		return types.Bool(e.matcher.Match(&e.Meter, pattern, string(text)))
	}
}

// parsePattern sets e.pattern. A loop usually asks for the same one each time.
func (e *evaluation) parsePattern(source string) (failure ref.Val) {
	if len(source) > maxPatternBytes {
		return types.NewErr("a pattern may have %d bytes at most", maxPatternBytes)
	}
	if e.Spend(int64(len(source)) / 16); e.pattern != nil && source == e.patternSource {
		return nil
	}
	e.Spend(regex.ParseCost(source))
	pattern, err := regex.Parse(source)
	if err != nil {
		return types.WrapErr(err)
	}
	e.Spend(callCost * pattern.Size)
	e.Hold(instructionBytes * pattern.Size)
	e.pattern, e.patternSource = pattern, source
	return nil
}

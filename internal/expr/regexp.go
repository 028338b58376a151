package expr

import (
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/pombo/pombo/internal/regex"
	"github.com/pombo/pombo/internal/work"
)

const (
	maxPatternBytes  = 4 << 10
	keptInstructions = 4096 // a larger pattern is not kept with its expression
	instructionBytes = 64
)

// matches returns the operator for matches(). A pattern that is a literal is parsed now.
func matches(literal ref.Val) operator {
	var kept *regex.Pattern
	if source, ok := literal.(types.String); ok {
		if pattern, err := regex.Parse(string(source)); err == nil && pattern.Size <= keptInstructions {
			kept = pattern
		}
	}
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
	e.Spend(work.Microsecond * int64(len(source)+1))
	pattern, err := regex.Parse(source)
	if err != nil {
		return types.WrapErr(err)
	}
	e.Spend(callCost * pattern.Size)
	e.Hold(instructionBytes * pattern.Size)
	e.pattern, e.patternSource = pattern, source
	return nil
}

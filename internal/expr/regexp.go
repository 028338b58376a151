package expr

import (
	"regexp/syntax"
	"unicode/utf8"

	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/pombo/pombo/internal/work"
)

const (
	maxPatternBytes  = 4 << 10
	keptInstructions = 4096 // a larger program is not kept with its expression
	instructionBytes = 64
)

// matches returns the operator for matches(). If the pattern is a literal it is compiled now.
func matches(literal ref.Val) operator {
	var compiled *syntax.Prog
	if pattern, ok := literal.(types.String); ok {
		if tree, err := syntax.Parse(string(pattern), syntax.Perl); err == nil && instructions(tree) <= keptInstructions {
			compiled, _ = syntax.Compile(tree.Simplify()) // it fails for no tree that parsed
		}
	}
	return func(e *evaluation, a, b ref.Val) ref.Val {
		text, isText := a.(types.String)
		pattern, isPattern := b.(types.String)
		if !isText || !isPattern {
			return noOverload(overloads.Matches, a, b)
		}
		program := compiled
		if program == nil {
			if failure := e.matcher.compile(&e.Meter, string(pattern)); failure != nil {
				return failure
			}
			program = e.matcher.compiled
		}
		return types.Bool(e.matcher.match(&e.Meter, program, string(text)))
	}
}

// instructions estimates the size of a pattern's program, in which repeats are written out.
func instructions(tree *syntax.Regexp) int64 {
	size := int64(1)
	if tree.Op == syntax.OpLiteral {
		size = int64(len(tree.Rune))
	}
	for _, sub := range tree.Sub {
		size += instructions(sub)
	}
	return size * int64(max(1, tree.Min, tree.Max))
}

// A matcher runs the standard library's compiled patterns. Package regexp cannot
// be stopped, and does not say how much work it did, which for the same pattern
// and length of text can differ a thousandfold.
type matcher struct {
	source   string // the last pattern that this evaluation compiled
	compiled *syntax.Prog

	visited       []uint64 // for each instruction, the last step that reached it
	step          uint64
	current, next []uint32
}

func (m *matcher) compile(meter *work.Meter, pattern string) (failure ref.Val) {
	if len(pattern) > maxPatternBytes {
		return types.NewErr("a pattern may have %d bytes at most", maxPatternBytes)
	}
	if meter.Spend(int64(len(pattern)) / 16); pattern == m.source && pattern != "" {
		return nil
	}
	meter.Spend(work.Microsecond * int64(len(pattern)+1))
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return types.WrapErr(err)
	}
	meter.Spend(callCost * instructions(tree))
	meter.Hold(instructionBytes * instructions(tree))
	m.source = pattern
	m.compiled, _ = syntax.Compile(tree.Simplify())
	return nil
}

// match follows every path through the program at once, a character at a time.
func (m *matcher) match(meter *work.Meter, program *syntax.Prog, text string) bool {
	if len(m.visited) < len(program.Inst) {
		m.visited = make([]uint64, len(program.Inst))
	}
	anchored := program.StartCond()&syntax.EmptyBeginText != 0
	current, next := append(m.current[:0], uint32(program.Start)), m.next[:0]
	defer func() { m.current, m.next = current, next }()
	for previous := rune(-1); ; {
		r, width := utf8.DecodeRuneInString(text)
		if width == 0 {
			r = -1
		}
		m.step++
		for len(current) > 0 {
			meter.Spend(stepCost)
			at := current[len(current)-1]
			if current = current[:len(current)-1]; m.visited[at] == m.step {
				continue
			}
			m.visited[at] = m.step
			switch inst := &program.Inst[at]; inst.Op {
			case syntax.InstMatch:
				return true
			case syntax.InstFail:
			case syntax.InstAlt, syntax.InstAltMatch:
				current = append(current, inst.Out, inst.Arg)
			case syntax.InstCapture, syntax.InstNop:
				current = append(current, inst.Out)
			case syntax.InstEmptyWidth:
				if inst.MatchEmptyWidth(previous, r) {
					current = append(current, inst.Out)
				}
			default:
				if width > 0 && inst.MatchRune(r) {
					next = append(next, inst.Out)
				}
			}
		}
		if !anchored {
			next = append(next, uint32(program.Start))
		}
		if width == 0 || len(next) == 0 {
			return false
		}
		current, next, previous, text = next, current, r, text[width:]
	}
}

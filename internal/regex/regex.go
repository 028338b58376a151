// Package regex matches RE2 patterns under a work.Meter. It runs the programs that
// the standard library compiles, because package regexp cannot be stopped and does
// not say how much work it did, which for one pattern can differ a thousandfold.
package regex

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/pombo/pombo/internal/work"
)

const stepCost = 10

// Pattern is a regular expression. It is safe for concurrent use.
type Pattern struct {
	// Size estimates the instructions in its program, where repeats are written out.
	Size    int64
	program func() *syntax.Prog
}

var (
	ignoresCase = regexp.MustCompile(`\(\?[a-zA-Z]*i`)
	wideRange   = regexp.MustCompile(`-(\\x\{|[^\x00-\x{7ff}])`)
)

// ParseCost estimates the work of Parse, which cannot be stopped. Most of it goes
// into Unicode classes, and into ranges whose case is ignored, a character at a time.
func ParseCost(source string) int64 {
	cost := work.Microsecond * int64(2+len(source)/2+20*(strings.Count(source, `\p`)+strings.Count(source, `\P`)))
	if ignoresCase.MatchString(source) {
		cost = 4*cost + 2*work.Millisecond*int64(len(wideRange.FindAllStringIndex(source, -1)))
	}
	return cost
}

// Parse reads a pattern as package regexp does. The first match compiles it.
func Parse(source string) (*Pattern, error) {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	return &Pattern{instructions(tree), sync.OnceValue(func() *syntax.Prog {
		program, _ := syntax.Compile(tree.Simplify()) // it fails for no tree that parsed
		return program
	})}, nil
}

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

// Matcher holds memory for matches to reuse. Its zero value is ready.
type Matcher struct {
	visited       []uint64 // for each instruction, the last step that reached it
	step          uint64
	current, next []uint32
}

// Match reports whether text contains a match. It follows every path through the program at once, a character at a time.
func (m *Matcher) Match(meter *work.Meter, pattern *Pattern, text string) bool {
	program := pattern.program()
	if len(m.visited) < len(program.Inst) {
		m.visited = make([]uint64, len(program.Inst))
	}
	anchored := program.StartCond()&syntax.EmptyBeginText != 0
	current, next := m.current[:0], m.next[:0]
	current = append(current, uint32(program.Start))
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

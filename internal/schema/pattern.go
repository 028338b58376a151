package schema

import (
	"fmt"
	"regexp"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/pombo/pombo/internal/regex"
	"github.com/pombo/pombo/internal/work"
)

// A backtracking match cannot be counted or paused, so it is timed. It gets a
// quick try, which is ample for an ordinary one, and then a patient try with a slot.
const (
	quickTry, patientTry                  = 2 * time.Millisecond, 250 * time.Millisecond
	baseBacktracking, backtrackingPerByte = time.Second, 2 * time.Microsecond // for all of a check's matches
	backtrackingStack                     = 1 << 21                           // in words
)

func init() { regexp2.SetTimeoutCheckPeriod(quickTry) }

// A pattern is matched in linear time if RE2 can express it, and by backtracking
// if it has lookaround, backreferences or the like.
type pattern struct {
	source         string
	linear         *regex.Pattern
	quick, patient *regexp2.Regexp
}

func compilePattern(source string) (jsonschema.Regexp, error) {
	p := &pattern{source: source}
	var err error
	if p.linear, err = regex.Parse(source); err == nil {
		return p, nil
	}
	translated, err := translate(source)
	if err != nil {
		return nil, err
	}
	if p.linear, err = regex.Parse(translated); err == nil {
		return p, nil
	}
	options := []regexp2.CompileOption{regexp2.RE2, regexp2.OptionMaxBacktrackingStackSize(backtrackingStack)}
	if p.quick, err = regexp2.Compile(translated, options...); err != nil {
		return nil, err
	}
	p.patient = regexp2.MustCompile(translated, options...)
	p.quick.MatchTimeout, p.patient.MatchTimeout = quickTry, patientTry
	return p, nil
}

func (p *pattern) String() string { return p.source }

// MatchString serves the library, which matches only the drafts' own few patterns, against a schema.
func (p *pattern) MatchString(text string) bool {
	return regexp.MustCompile(p.source).MatchString(text)
}

func (c *check) matches(compiled jsonschema.Regexp, text string) bool {
	p := compiled.(*pattern)
	if p.linear != nil {
		return c.matcher.Match(&c.Meter, p.linear, text)
	}
	c.Spend(4*visitCost + 20*int64(len(text)))
	found, err := c.backtrack(p.quick, text)
	if err != nil {
		c.Pace(work.Millisecond)
		found, err = c.backtrack(p.patient, text)
	}
	if err != nil || c.backtrackingLeft < 0 {
		c.Stop(fmt.Errorf("the pattern %.200s backtracks too much on %.40q", p.source, text))
	}
	return found
}

func (c *check) backtrack(p *regexp2.Regexp, text string) (bool, error) {
	start := time.Now()
	found, err := p.MatchString(text)
	took := time.Since(start)
	c.backtrackingLeft -= took
	c.Pace(int64(took))
	return found, err
}

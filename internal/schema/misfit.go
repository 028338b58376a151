package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/jsonindex"
	"github.com/pombo/pombo/internal/problem"
)

const reasonBytes = 500

// A misfit is one thing to mend in a document. It is worded only if it is shown,
// since most belong to an alternative that did not matter.
type misfit struct {
	at        jsonindex.Node
	format    string
	args      []any
	causes    []*misfit
	wrongType bool
}

func misfitAt(v visit, format string, args ...any) *misfit {
	return &misfit{at: v.at, format: format, args: args}
}

// amongAlternatives blames the only alternative of the value's own type, as in
// "an object or null". Failing that it says what each one lacks.
func amongAlternatives(v visit, misfits []*misfit) *misfit {
	ofItsType := slices.DeleteFunc(slices.Clone(misfits), func(m *misfit) bool { return m.wrongType && m.at == v.at })
	if len(ofItsType) == 1 {
		return ofItsType[0]
	}
	const shown = 16 // more would not fit in a message
	return &misfit{at: v.at, format: "no alternative fits", causes: slices.Clone(misfits[:min(len(misfits), shown)]), wrongType: len(ofItsType) == 0}
}

// word makes the error for a misfit.
func (c *check) word(field string, m *misfit) error {
	return problem.Invalid("%s: does not fit the schema: %.*s", c.path(field, m.at), reasonBytes, c.appendReason(nil, field, m))
}

func (c *check) appendReason(out []byte, field string, m *misfit) []byte {
	out = fmt.Appendf(out, m.format, m.args...)
	separator := " ("
	for _, cause := range m.causes {
		if len(out) > reasonBytes {
			return out
		}
		out = c.appendReason(fmt.Appendf(out, "%s%s: ", separator, c.path(field, cause.at)), field, cause)
		separator = "; "
	}
	if m.causes != nil {
		out = append(out, ')')
	}
	return out
}

// path finds the way to a node. Nodes are numbered in the order of the text, so
// it lies within the last child that does not come after it.
func (c *check) path(field string, target jsonindex.Node) string {
	tokens := []string{field}
	for at := jsonindex.Root; at < target; {
		parent, token, index := at, "", -1
		if c.data.Kind(parent) == '[' {
			for item := range c.data.Items(parent) {
				if c.Pace(3); item > target {
					break
				}
				at, index = item, index+1
			}
			token = strconv.Itoa(index)
		} else {
			for name, value := range c.data.Members(parent) {
				if c.Pace(visitCost); name > target {
					break
				}
				at, token = value, c.data.String(name)
			}
		}
		tokens = append(tokens, token)
	}
	return input.Path(tokens)
}

// The types below print the parts of a reason.

// digits is a number, printed with no exponent.
type digits struct{ value *big.Rat }

func (d digits) String() string {
	places, _ := d.value.FloatPrec()
	return d.value.FloatString(places)
}

// quantity is a count and its noun.
type quantity struct {
	count int
	noun  string
}

func (q quantity) String() string {
	if q.count == 1 {
		return "1 " + q.noun
	}
	return fmt.Sprintf("%d %ss", q.count, strings.Replace(q.noun, "property", "propertie", 1))
}

type properties []string

func (p properties) String() string {
	if len(p) == 1 {
		return "property '" + p[0] + "'"
	}
	return "properties '" + strings.Join(p, "', '") + "'"
}

type typeList jsonschema.Types

func (t typeList) String() string { return strings.Join(jsonschema.Types(t).ToStrings(), " or ") }

// values is what a const or an enum allows.
type values []any

// marshal uses encoding/json, because the library keeps numbers in that package's type.
func (v values) marshal() []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // they came from JSON
	return bytes.TrimSpace(text.Bytes())
}

func (v values) String() string {
	list := make([]string, min(len(v), reasonBytes))
	for i := range list {
		text := v[i : i+1].marshal()
		list[i] = string(text[1 : len(text)-1])
	}
	return strings.Join(list, ", ")
}

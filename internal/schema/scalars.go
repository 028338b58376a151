package schema

import (
	"errors"
	"math/big"
	"strings"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/pombo/pombo/internal/jsonindex"
	"github.com/pombo/pombo/internal/regex"
	"github.com/pombo/pombo/internal/work"
)

var typeNames = [256]string{'n': "null", 't': "boolean", 'f': "boolean", '0': "number", '"': "string", '[': "array", '{': "object"}

// typeBits gives each kind of JSON value its bit in a jsonschema.Types.
var typeBits, integerBit = func() (bits [256]jsonschema.Types, integer jsonschema.Types) {
	for kind, name := range typeNames {
		bits[kind].Add(name)
	}
	integer.Add("integer")
	return bits, integer
}()

// checkValue applies the keywords that are for a value of any type.
func (c *check) checkValue(v visit) *misfit {
	kind := c.data.Kind(v.at)
	if v.Types != nil && !v.Types.IsEmpty() && *v.Types&typeBits[kind] == 0 && (kind != '0' || *v.Types&integerBit == 0 || !c.isInteger(v.at)) {
		return &misfit{at: v.at, format: "got %s, want %v", args: []any{typeNames[kind], typeList(*v.Types)}, wrongType: true}
	}
	if v.Const != nil && !c.isAmong(v.at, v.Const, []any{*v.Const}) {
		return misfitAt(v, "value must be %v", values{*v.Const})
	}
	if v.Enum != nil && !c.isAmong(v.at, v.Enum, v.Enum.Values) {
		return misfitAt(v, "value must be one of %v", values(v.Enum.Values))
	}
	return nil
}

func (c *check) checkString(v visit) *misfit {
	if v.MinLength == nil && v.MaxLength == nil && v.Pattern == nil && v.Format == nil {
		return nil
	}
	text := c.data.String(v.at)
	c.Spend(int64(len(text)))
	if m := checkCount(v, utf8.RuneCountInString(text), v.MinLength, v.MaxLength, "character"); m != nil {
		return m
	}
	if v.Pattern != nil && !c.matches(v.Pattern, text) {
		return misfitAt(v, "%.100q does not match the pattern %.300s", text, v.Pattern)
	}
	if v.Format != nil {
		c.Spend(work.Microsecond + 20*int64(len(text)))
		if v.Format.Name == "regex" {
			c.Spend(regex.ParseCost(text))
		}
		if err := v.Format.Validate(text); err != nil {
			return misfitAt(v, "%.100q is not valid %s: %v", text, v.Format.Name, err)
		}
	}
	return nil
}

// Numbers are compared as exact fractions, where 1e999999 would take a long time.
var errHugeNumber = errors.New("a number with over 999 digits or an exponent over 999, which a schema cannot check")

func isHuge(number string) bool {
	at := strings.IndexAny(number, "eE")
	return len(number) > 999 || at >= 0 && len(strings.TrimLeft(number[at+1:], "+-0")) > 3
}

func (c *check) number(at jsonindex.Node) *big.Rat {
	written := c.data.Literal(at)
	if isHuge(written) {
		c.Stop(errors.New("it has " + errHugeNumber.Error()))
	}
	exact, _ := new(big.Rat).SetString(written)
	c.Spend(5*visitCost + 8*int64(exact.Num().BitLen()+exact.Denom().BitLen()))
	return exact
}

func (c *check) isInteger(at jsonindex.Node) bool {
	written := c.data.Literal(at)
	c.Spend(int64(len(written)))
	return !strings.ContainsAny(written, ".eE") || c.number(at).IsInt()
}

func (c *check) checkNumber(v visit) *misfit {
	if v.Minimum == nil && v.Maximum == nil && v.ExclusiveMinimum == nil && v.ExclusiveMaximum == nil && v.MultipleOf == nil {
		return nil
	}
	n := c.number(v.at)
	var rule string
	var limit *big.Rat
	switch {
	case v.Minimum != nil && n.Cmp(v.Minimum) < 0:
		rule, limit = "at least", v.Minimum
	case v.Maximum != nil && n.Cmp(v.Maximum) > 0:
		rule, limit = "at most", v.Maximum
	case v.ExclusiveMinimum != nil && n.Cmp(v.ExclusiveMinimum) <= 0:
		rule, limit = "more than", v.ExclusiveMinimum
	case v.ExclusiveMaximum != nil && n.Cmp(v.ExclusiveMaximum) >= 0:
		rule, limit = "less than", v.ExclusiveMaximum
	case v.MultipleOf != nil && !new(big.Rat).Quo(n, v.MultipleOf).IsInt():
		rule, limit = "a multiple of", v.MultipleOf
	default:
		return nil
	}
	return misfitAt(v, "must be %s %v, but is %v", rule, digits{limit}, digits{n})
}

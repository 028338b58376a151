package schema

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"

	"github.com/pombo/pombo/internal/jsonindex"
	"github.com/pombo/pombo/internal/work"
)

// A digest is the same for values that JSON Schema calls equal, such as 1 and 1.0,
// or objects whose members differ only in order.
type digest [16]byte

// choices is the values of a const or an enum, as sets.
type choices struct {
	strings map[string]bool
	others  map[digest]bool
}

// isAmong reports whether a value is one of allowed, which belongs to keyword.
func (c *check) isAmong(at jsonindex.Node, keyword any, allowed []any) bool {
	known, ok := c.schema.choices.Load(keyword)
	if !ok {
		known = c.choicesOf(allowed)
		c.schema.choices.Store(keyword, known)
	}
	set := known.(*choices)
	if c.data.Kind(at) == '"' {
		text := c.data.String(at)
		c.Spend(visitCost + int64(len(text))/4)
		return set.strings[text]
	}
	return len(set.others) > 0 && set.others[digestOf(c.data, at, c.Spend)]
}

// choicesOf is paced, because only the first check that needs a set builds it.
func (c *check) choicesOf(allowed []any) *choices {
	document, err := jsonindex.Parse(values(allowed).marshal(), &c.Meter)
	if err != nil {
		c.Stop(err)
	}
	set := &choices{map[string]bool{}, map[digest]bool{}}
	for item := range document.Items(jsonindex.Root) {
		if document.Kind(item) == '"' {
			set.strings[document.String(item)] = true
		} else {
			set.others[digestOf(document, item, c.Pace)] = true
		}
	}
	return set
}

func (c *check) checkUnique(v visit) *misfit {
	if !v.UniqueItems {
		return nil
	}
	defer c.Release(c.Held())
	seen := map[digest]int32{}
	for item := range c.data.Items(v.at) {
		c.Hold(32)
		key := digestOf(c.data, item, c.Spend)
		if first, repeated := seen[key]; repeated {
			return misfitAt(v, "items must be unique, but those at %d and %d are equal", first, len(seen))
		}
		seen[key] = int32(len(seen))
	}
	return nil
}

func digestOf(document *jsonindex.Document, at jsonindex.Node, pay func(int64)) digest {
	pay(work.Microsecond / 2)
	kind := document.Kind(at)
	hash := sha256.New()
	hash.Write([]byte{byte(kind)})
	switch kind {
	case '"':
		pay(2 * int64(len(document.Literal(at))))
		hash.Write([]byte(document.String(at)))
	case '0':
		pay(4 * int64(len(document.Literal(at))))
		hash.Write([]byte(canonical(document.Literal(at))))
	case '[':
		for item := range document.Items(at) {
			part := digestOf(document, item, pay)
			hash.Write(part[:])
		}
	case '{':
		var members [][2]digest
		for name, value := range document.Members(at) {
			members = append(members, [2]digest{digestOf(document, name, pay), digestOf(document, value, pay)})
		}
		slices.SortFunc(members, func(a, b [2]digest) int { return bytes.Compare(a[0][:], b[0][:]) })
		for _, member := range members {
			hash.Write(member[0][:])
			hash.Write(member[1][:])
		}
	}
	return digest(hash.Sum(nil))
}

// canonical spells a number as its significant digits and an exponent.
func canonical(number string) string {
	if isHuge(number) {
		return number
	}
	mantissa, power, _ := strings.Cut(strings.ToLower(number), "e")
	exponent, _ := strconv.Atoi(power)
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	all := strings.TrimLeft(whole+fraction, "0")
	significant := strings.TrimRight(all, "0")
	if significant == "" {
		return "0"
	}
	if exponent += len(all) - len(significant) - len(fraction); negative {
		significant = "-" + significant
	}
	return significant + "e" + strconv.Itoa(exponent)
}

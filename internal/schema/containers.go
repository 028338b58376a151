package schema

import (
	"cmp"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/pombo/pombo/internal/jsonindex"
)

// checkCount holds a length to a pair of keywords such as minItems and maxItems.
func checkCount(v visit, count int, least, most *int, noun string) *misfit {
	if least != nil && count < *least {
		return misfitAt(v, "must have at least %v, but has %d", quantity{*least, noun}, count)
	}
	if most != nil && count > *most {
		return misfitAt(v, "may have at most %v, but has %d", quantity{*most, noun}, count)
	}
	return nil
}

// checkChild applies a schema to an item or a member's value, and notes that as evaluated.
func (c *check) checkChild(parent visit, s *jsonschema.Schema, child jsonindex.Node) *misfit {
	m := c.apply(visit{Schema: s, at: child})
	if m == nil && parent.noting {
		c.note(child)
	}
	return m
}

func (c *check) note(children ...jsonindex.Node) {
	c.Spend(int64(len(children)))
	if more := len(c.evaluated) + len(children) - c.mostNoted; more > 0 {
		c.Hold(4 * int64(more))
		c.mostNoted += more
	}
	c.evaluated = append(c.evaluated, children...)
}

func (c *check) checkObject(v visit) *misfit {
	if v.MinProperties != nil || v.MaxProperties != nil {
		if m := checkCount(v, c.data.Len(v.at), v.MinProperties, v.MaxProperties, "property"); m != nil {
			return m
		}
	}
	if missing := c.missing(v, v.Required); missing != nil {
		return misfitAt(v, "missing %v", missing)
	}
	if v.Properties == nil && v.PatternProperties == nil && v.AdditionalProperties == nil && v.PropertyNames == nil &&
		v.Dependencies == nil && v.DependentRequired == nil && v.DependentSchemas == nil {
		return nil
	}
	var patterns []jsonschema.Regexp
	if v.PatternProperties != nil { // in order, so that the same data always gets the same answer
		c.Spend(visitCost * int64(len(v.PatternProperties)))
		patterns = slices.SortedFunc(maps.Keys(v.PatternProperties), func(a, b jsonschema.Regexp) int { return cmp.Compare(a.String(), b.String()) })
	}
	for nameAt, value := range c.data.Members(v.at) {
		name := c.data.String(nameAt)
		c.Spend(visitCost + int64(len(name))/4)
		if v.PropertyNames != nil {
			if m := c.apply(visit{Schema: v.PropertyNames, at: nameAt}); m != nil {
				return &misfit{at: v.at, format: "the property name '%.100s' is not allowed", args: []any{name}, causes: []*misfit{m}}
			}
		}
		if m := c.checkMember(v, patterns, name, value); m != nil {
			return m
		}
		if m := c.checkDependents(v, name); m != nil {
			return m
		}
	}
	return nil
}

func (c *check) missing(v visit, required []string) (missing properties) {
	for _, name := range required {
		c.Spend(visitCost + int64(len(name))/4)
		if _, found := c.data.Member(v.at, name); !found {
			missing = append(missing, name)
		}
	}
	return missing
}

func (c *check) checkMember(v visit, patterns []jsonschema.Regexp, name string, value jsonindex.Node) *misfit {
	s, known := v.Properties[name]
	if known {
		if m := c.checkChild(v, s, value); m != nil {
			return m
		}
	}
	for _, p := range patterns {
		if c.matches(p, name) {
			known = true
			if m := c.checkChild(v, v.PatternProperties[p], value); m != nil {
				return m
			}
		}
	}
	switch {
	case known || v.AdditionalProperties == nil:
		return nil
	case v.AdditionalProperties == false:
		return misfitAt(v, "the property '%.100s' is not allowed", name)
	default:
		return c.checkChild(v, asSchema(v.AdditionalProperties), value)
	}
}

var anything, nothing = &jsonschema.Schema{Bool: new(true)}, &jsonschema.Schema{Bool: new(false)}

// asSchema reads a keyword that the library keeps as a schema or a bool. It returns nil for anything else.
func asSchema(keyword any) *jsonschema.Schema {
	switch keyword {
	case true:
		return anything
	case false:
		return nothing
	}
	s, _ := keyword.(*jsonschema.Schema)
	return s
}

// checkDependents applies what the presence of a property brings with it.
func (c *check) checkDependents(v visit, name string) *misfit {
	required, _ := v.Dependencies[name].([]string)
	if missing := append(c.missing(v, required), c.missing(v, v.DependentRequired[name])...); missing != nil {
		return misfitAt(v, "missing %v, which must come with '%.100s'", missing, name)
	}
	for _, s := range [...]*jsonschema.Schema{asSchema(v.Dependencies[name]), v.DependentSchemas[name]} {
		if s != nil {
			if m := c.apply(v.with(s)); m != nil {
				return m
			}
		}
	}
	return nil
}

func (c *check) checkArray(v visit) *misfit {
	// Drafts before 2020 spell prefixItems and items as items and additionalItems.
	prefix, rest := v.PrefixItems, cmp.Or(v.Items2020, asSchema(v.Items))
	if list, ok := v.Items.([]*jsonschema.Schema); ok {
		prefix, rest = list, asSchema(v.AdditionalItems)
	}
	most := v.MaxItems
	if rest != nil && rest.Bool != nil && !*rest.Bool && (most == nil || *most > len(prefix)) {
		most = new(len(prefix))
	}
	if v.MinItems != nil || most != nil {
		if m := checkCount(v, c.data.Len(v.at), v.MinItems, most, "item"); m != nil {
			return m
		}
	}
	for item := range c.data.Items(v.at) {
		s := rest
		if len(prefix) > 0 {
			s, prefix = prefix[0], prefix[1:]
		}
		if s == nil {
			break
		}
		if m := c.checkChild(v, s, item); m != nil {
			return m
		}
	}
	if m := c.checkUnique(v); m != nil {
		return m
	}
	return c.checkContains(v)
}

func (c *check) checkContains(v visit) *misfit {
	if v.Contains == nil {
		return nil
	}
	v.noting = v.noting && v.DraftVersion >= 2020
	count := 0
	for item := range c.data.Items(v.at) {
		if c.checkChild(v, v.Contains, item) == nil {
			count++
		}
	}
	if v.MinContains == nil && count == 0 {
		return misfitAt(v, "no items match the schema under 'contains'")
	}
	return checkCount(v, count, v.MinContains, v.MaxContains, "matching item")
}

// checkUnevaluated applies a schema to the children that nothing has covered since mark.
func (c *check) checkUnevaluated(v visit, mark int) *misfit {
	kind := c.data.Kind(v.at)
	if (kind != '{' || v.UnevaluatedProperties == nil) && (kind != '[' || v.UnevaluatedItems == nil) {
		return nil
	}
	covered := c.evaluated[mark:]
	c.Spend(visitCost * int64(len(covered)))
	slices.Sort(covered)
	checkRest := func(s *jsonschema.Schema, child jsonindex.Node) *misfit {
		if _, found := slices.BinarySearch(covered, child); found {
			return nil
		}
		return c.checkChild(v, s, child)
	}
	if kind == '[' {
		for item := range c.data.Items(v.at) {
			if m := checkRest(v.UnevaluatedItems, item); m != nil {
				return m
			}
		}
		return nil
	}
	for _, value := range c.data.Members(v.at) {
		if m := checkRest(v.UnevaluatedProperties, value); m != nil {
			return m
		}
	}
	return nil
}

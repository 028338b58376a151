package schema

import (
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/pombo/pombo/internal/jsonindex"
)

// A result that took fewer visits than this is cheaper to work out again than to keep.
const worthRemembering = 64

// An outcome is what applying a schema to a value gave.
type outcome struct {
	misfit    *misfit
	evaluated []jsonindex.Node
}

// checkReferences follows the schema's references.
func (c *check) checkReferences(v visit) *misfit {
	targets := [...]*jsonschema.Schema{v.Ref, v.RecursiveRef, nil}
	if v.RecursiveRef != nil && v.RecursiveRef.RecursiveAnchor {
		targets[1] = c.outermost(v.RecursiveRef, func(s *jsonschema.Schema) *jsonschema.Schema {
			if s.RecursiveAnchor {
				return s
			}
			return nil
		})
	}
	if dynamic := v.DynamicRef; dynamic != nil {
		if targets[2] = dynamic.Ref; dynamic.Anchor != "" && dynamic.Ref.DynamicAnchor == dynamic.Anchor {
			targets[2] = c.outermost(dynamic.Ref, func(s *jsonschema.Schema) *jsonschema.Schema { return c.anchorFor(s, dynamic.Anchor) })
		}
	}
	for _, target := range targets {
		if target != nil {
			if m := c.follow(v.with(target)); m != nil {
				return m
			}
		}
	}
	return nil
}

// follow applies the target of a reference. Alternatives often lead to the same
// target for the same value, and remembering that keeps a recursive schema's time linear.
func (c *check) follow(v visit) *misfit {
	if known, ok := c.outcomes[v]; ok {
		c.note(known.evaluated...)
		return known.misfit
	}
	for i := len(c.scope) - 1; i >= 0 && c.scope[i].at == v.at; i-- {
		if c.Spend(2); c.scope[i].Schema == v.Schema {
			return misfitAt(v, "the schema refers to itself without end")
		}
	}
	visits, lookups, mark := c.visits, c.scopeLookups, len(c.evaluated)
	m := c.apply(v)
	if c.visits-visits >= worthRemembering && c.scopeLookups == lookups {
		c.Hold(256 + 4*int64(len(c.evaluated)-mark))
		if c.outcomes == nil {
			c.outcomes = map[visit]outcome{}
		}
		c.outcomes[v] = outcome{m, slices.Clone(c.evaluated[mark:])}
	}
	return m
}

// outermost returns the first target that a schema in scope offers for a dynamic reference.
func (c *check) outermost(otherwise *jsonschema.Schema, offer func(*jsonschema.Schema) *jsonschema.Schema) *jsonschema.Schema {
	c.scopeLookups++
	for _, outer := range c.scope {
		c.Spend(10)
		if target := offer(outer.Schema); target != nil {
			return target
		}
	}
	return otherwise
}

// findAnchors notes what $dynamicRef needs, which the library keeps to itself.
func (s *Schema) findAnchors(compiler *jsonschema.Compiler, document any) {
	walk(document, "", func(value any, pointer string) {
		object, _ := value.(map[string]any)
		_, isResource := object["$id"].(string)
		_, isAnchor := object["$dynamicAnchor"].(string)
		if !isResource && !isAnchor {
			return
		}
		found, err := compiler.Compile(schemaURL + "#" + pointer)
		if err == nil && isResource { // what does not compile is only data, such as an example
			s.resources = append(s.resources, found)
		}
		if err == nil && isAnchor {
			s.anchors = append(s.anchors, found)
		}
	})
}

// anchorFor returns the schema that has a dynamic anchor in the same resource as s.
func (c *check) anchorFor(s *jsonschema.Schema, name string) *jsonschema.Schema {
	if s.DynamicAnchor == name {
		return s
	}
	for _, anchor := range c.schema.anchors {
		if c.Spend(10); anchor.DynamicAnchor == name && c.resourceOf(anchor) == c.resourceOf(s) {
			return anchor
		}
	}
	return nil
}

// resourceOf returns the location of the nearest schema around s that has an $id, or of its document.
func (c *check) resourceOf(s *jsonschema.Schema) string {
	c.Spend(50 * int64(1+len(c.schema.resources)))
	nearest := s.Location[:strings.IndexByte(s.Location, '#')+1]
	for _, resource := range c.schema.resources {
		rest, within := strings.CutPrefix(s.Location, resource.Location)
		if within && (rest == "" || rest[0] == '/') && len(resource.Location) > len(nearest) {
			nearest = resource.Location
		}
	}
	return nearest
}

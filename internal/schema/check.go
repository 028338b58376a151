package schema

import (
	"context"
	"errors"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/pombo/pombo/internal/jsonindex"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/regex"
	"github.com/pombo/pombo/internal/work"
)

// A check's limits are a base and an amount for each byte of the data.
const (
	baseWork, workPerByte     = 20 * work.Millisecond, 4 * work.Microsecond
	baseMemory, memoryPerByte = 8 << 20, 16
	maxScope                  = 4096 // schemas inside each other, which take stack
	visitCost                 = 80
)

// A check is the state of one call of Check.
type check struct {
	work.Meter
	schema *Schema
	data   *jsonindex.Document

	scope     []visit          // the schemas being applied, outermost first
	evaluated []jsonindex.Node // the children that they have covered, for unevaluatedProperties and unevaluatedItems
	mostNoted int

	outcomes             map[visit]outcome
	visits, scopeLookups int

	matcher          regex.Matcher
	backtrackingLeft time.Duration
}

// A visit applies one schema to one value.
type visit struct {
	*jsonschema.Schema
	at     jsonindex.Node
	noting bool // whether a schema in scope needs to know which children are evaluated
}

func (v visit) with(s *jsonschema.Schema) visit { return visit{s, v.at, v.noting} }

// Check returns an error unless data fits the schema. The error names the first
// misfit by its path, which starts with field. A long check takes turns in tenant's name.
func (s *Schema) Check(ctx context.Context, tenant, field string, data []byte) error {
	if s == nil {
		return nil
	}
	size := int64(len(data))
	c := &check{schema: s, scope: make([]visit, 0, 8), backtrackingLeft: baseBacktracking + backtrackingPerByte*time.Duration(size)}
	var verdict error
	err := c.Run(ctx, tenant, work.Budget{Work: baseWork + workPerByte*size, Memory: baseMemory + memoryPerByte*size}, func() {
		var err error
		if c.data, err = jsonindex.Parse(data, &c.Meter); err != nil {
			verdict = problem.Invalid("%s: %v", field, err)
		} else if m := c.apply(visit{Schema: s.root}); m != nil {
			verdict = c.word(field, m)
		}
	})
	switch {
	case err == nil:
		return verdict
	case errors.Is(err, ctx.Err()):
		return err
	default:
		return problem.Invalid("%s: cannot be checked against the schema: %v", field, err)
	}
}

// apply returns the first misfit, or nil.
func (c *check) apply(v visit) *misfit {
	c.Spend(visitCost)
	c.visits++
	if v.Bool != nil {
		if *v.Bool {
			return nil
		}
		return misfitAt(v, "no value is allowed here")
	}
	if len(c.scope) == maxScope {
		c.Stop(errors.New("the schema's references nest too deeply"))
	}
	c.scope = append(c.scope, v)
	mark, wanted := len(c.evaluated), v.noting
	v.noting = wanted || v.UnevaluatedProperties != nil || v.UnevaluatedItems != nil
	m := c.checkKeywords(v, mark)
	if m != nil || !wanted {
		c.evaluated = c.evaluated[:mark]
	}
	c.scope = c.scope[:len(c.scope)-1]
	return m
}

func (c *check) checkKeywords(v visit, mark int) *misfit {
	if m := c.checkValue(v); m != nil {
		return m
	}
	if m := c.checkReferences(v); m != nil || v.Ref != nil && v.DraftVersion < 2019 { // old drafts ignore what is beside a $ref
		return m
	}
	var m *misfit
	switch c.data.Kind(v.at) {
	case '{':
		m = c.checkObject(v)
	case '[':
		m = c.checkArray(v)
	case '"':
		m = c.checkString(v)
	case '0':
		m = c.checkNumber(v)
	}
	if m == nil {
		m = c.checkConditions(v)
	}
	if m == nil {
		m = c.checkAlternatives(v)
	}
	if m == nil {
		m = c.checkUnevaluated(v, mark)
	}
	return m
}

func (c *check) checkConditions(v visit) *misfit {
	if v.Not != nil && c.apply(visit{Schema: v.Not, at: v.at}) == nil {
		return misfitAt(v, "must not fit the schema under 'not'")
	}
	for _, s := range v.AllOf {
		if m := c.apply(v.with(s)); m != nil {
			return m
		}
	}
	if v.If != nil {
		next := v.Else
		if c.apply(v.with(v.If)) == nil {
			next = v.Then
		}
		if next != nil {
			return c.apply(v.with(next))
		}
	}
	return nil
}

func (c *check) checkAlternatives(v visit) *misfit {
	var misfits []*misfit
	for _, s := range v.AnyOf {
		if m := c.apply(v.with(s)); m != nil {
			misfits = append(misfits, m)
		} else if !v.noting {
			break
		}
	}
	if len(v.AnyOf) > 0 && len(misfits) == len(v.AnyOf) {
		return amongAlternatives(v, misfits)
	}
	misfits = nil
	fitting := -1
	for i, s := range v.OneOf {
		switch m := c.apply(v.with(s)); {
		case m != nil:
			misfits = append(misfits, m)
		case fitting >= 0:
			return misfitAt(v, "must fit exactly one alternative, but subschemas %d, %d matched", fitting, i)
		default:
			fitting = i
		}
	}
	if len(v.OneOf) > 0 && fitting < 0 {
		return amongAlternatives(v, misfits)
	}
	return nil
}

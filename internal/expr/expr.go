// Package expr runs subscriptions' filters and transforms, which are written in CEL.
//
// cel-go parses and checks an expression, and supplies most functions. The
// checked tree is evaluated here, because cel-go's interpreter cannot charge for
// the size of values, read JSON in place, or keep a map's keys in order.
package expr

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/pombo/pombo/internal/problem"
)

// ErrMissing is in the error of an expression that read a field or an item which the event lacks.
var ErrMissing = errors.New("a field is missing")

// Event is an event as expressions see it. Its data is indexed once, and only if
// an expression reads it. It is not safe for concurrent use, and its fields must
// not change after its first use.
type Event struct {
	ID, Tenant, Type, Timestamp string
	Tags                        []string
	Data                        []byte

	evaluation evaluation
}

// Filter says which events a subscription gets. It is safe for concurrent use.
// A nil Filter matches every event.
type Filter struct{ program *program }

// CompileFilter checks a filter. It returns nil for an empty source.
func CompileFilter(source string) (*Filter, error) {
	if source == "" {
		return nil, nil
	}
	p, err := filters().compile(source)
	if err != nil {
		return nil, err
	}
	if !p.result.IsExactType(cel.BoolType) && !p.result.IsExactType(cel.DynType) {
		return nil, problem.Invalid("filter: gives a %s; it must give true or false, as data.amount > 100 does", p.result)
	}
	return &Filter{p}, nil
}

// Matches evaluates the filter. Its error is ErrMissing for a missing field, the
// context's if that has ended, and otherwise says why the filter failed.
func (f *Filter) Matches(ctx context.Context, event *Event) (match bool, err error) {
	if f == nil {
		return true, nil
	}
	err = f.program.run(ctx, event, func(e *evaluation, result ref.Val) {
		if _, ok := result.(types.Bool); !ok {
			e.Stop(fmt.Errorf("the filter gave a %s, not true or false", result.Type().TypeName()))
		}
		match = result == types.True
	})
	return match, err
}

// Transform makes a request's body from an event. It is safe for concurrent use.
type Transform struct{ program *program }

// CompileTransform checks a transform. It returns nil for an empty source.
func CompileTransform(source string) (*Transform, error) {
	if source == "" {
		return nil, nil
	}
	p, err := transforms().compile(source)
	if err != nil {
		return nil, err
	}
	return &Transform{p}, nil
}

// JSON returns the transform's value as JSON. The same event always gives the same bytes.
func (t *Transform) JSON(ctx context.Context, event *Event) (body []byte, err error) {
	err = t.program.run(ctx, event, func(e *evaluation, result ref.Val) { body = e.encode(result) })
	return body, err
}

// Text returns the transform's value as it is if that is a string, and otherwise as JSON.
func (t *Transform) Text(ctx context.Context, event *Event) (text string, err error) {
	err = t.program.run(ctx, event, func(e *evaluation, result ref.Val) {
		if s, ok := orNull(result).(types.String); ok {
			text = strings.Clone(string(s)) // it may share the memory of the event's data
		} else {
			text = string(e.encode(result))
		}
	})
	return text, err
}

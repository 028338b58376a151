package expr

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/pombo/pombo/internal/jsonindex"
	"github.com/pombo/pombo/internal/regex"
	"github.com/pombo/pombo/internal/work"
)

// An evaluation's limits are a base and an amount for each byte of the event's
// data, so that one pass over any event fits. docs/expressions.md lists them.
const (
	baseWork, workPerByte     = 5 * work.Millisecond, work.Microsecond
	baseMemory, memoryPerByte = 8 << 20, 48
	maxMemory                 = 256 << 20
	baseResult, resultPerByte = 1 << 20, 2
)

// What operations cost, in work's units and in bytes.
const (
	stepCost   = 15 // any node of an expression
	lookupCost = 50 // reading a field or an item
	callCost   = 150
	slotBytes  = 16 // a value in a list
	valueBytes = 48 // a value that is allocated
)

// An evaluation is the state of a running program. Those of one event follow
// each other in the same struct, and so share its index and its meter.
type evaluation struct {
	work.Meter
	event  *Event
	data   ref.Val
	locals []ref.Val // the variables of loops

	matcher       regex.Matcher
	pattern       *regex.Pattern // the last that this evaluation parsed
	patternSource string
}

// run evaluates the program, and passes its value to finish within the same budget.
func (p *program) run(ctx context.Context, event *Event, finish func(*evaluation, ref.Val)) (err error) {
	e := &event.evaluation
	e.event, e.locals, e.pattern = event, slices.Grow(e.locals[:0], p.locals)[:p.locals], nil
	defer func() {
		clear(e.locals)
		if fault := recover(); fault != nil { // as cel-go's own interpreter does for its functions
			err = fmt.Errorf("internal error: %.300v", fault)
		}
	}()
	size := int64(len(event.Data))
	budget := work.Budget{Work: baseWork + workPerByte*size, Memory: min(baseMemory+memoryPerByte*size, maxMemory)}
	return e.Run(ctx, event.Tenant, budget, func() {
		result := p.root(e)
		if failure, ok := result.(*types.Err); ok {
			if missing, ok := failure.Unwrap().(missingError); ok { //nolint:errorlint // it is never wrapped twice
				e.Stop(missing)
			}
			e.Stop(fmt.Errorf("%.300s", failure.Error()))
		}
		finish(e, result)
	})
}

// root returns the event's data.
func (e *evaluation) root() ref.Val {
	if e.data == nil {
		document, err := jsonindex.Parse(e.event.Data, &e.Meter)
		if err != nil {
			e.Stop(fmt.Errorf("data: %w", err))
		}
		e.data = valueAt(document, jsonindex.Root)
	}
	return e.data
}

func (e *evaluation) resultLimit() int { return baseResult + resultPerByte*len(e.event.Data) }

// checkSize stops the evaluation if a string or the result would be too large.
func (e *evaluation) checkSize(bytes int64) {
	if bytes > int64(e.resultLimit()) {
		e.Stop(fmt.Errorf("it makes a value of more than %d bytes, the limit for this event", e.resultLimit()))
	}
}

// makeString pays for a string that is about to be built.
func (e *evaluation) makeString(bytes int64) {
	e.checkSize(bytes)
	e.Spend(lookupCost + bytes/2)
	e.Hold(slotBytes + bytes)
}

// makeList pays for a list, and returns it empty with room for its items.
func (e *evaluation) makeList(length int) items {
	e.Spend(lookupCost + stepCost*int64(length))
	e.Hold(valueBytes/2 + 2*slotBytes*int64(length)) // reading an item from the data allocates too
	return make(items, 0, length)
}

// add pays for one more item, and appends it.
func (e *evaluation) add(list items, item ref.Val) items {
	e.Spend(lookupCost)
	e.Hold(slotBytes)
	if _, small := item.(types.Int); !small {
		e.Hold(slotBytes)
	}
	return append(list, item)
}

// A missingError is worded only if it is shown, since loops may make and drop many.
type missingError struct{ key ref.Val }

func (m missingError) Error() string {
	if name, ok := m.key.(types.String); ok {
		return fmt.Sprintf("no such key: %.200s", string(name))
	}
	if index, ok := wholeNumber(m.key); ok {
		return fmt.Sprintf("no such index: %d", index)
	}
	return "no such key"
}

func (missingError) Is(target error) bool { return target == ErrMissing }

func isMissing(v ref.Val) bool {
	failure, ok := v.(*types.Err)
	return ok && errors.Is(failure.Unwrap(), ErrMissing)
}

// An overloadError says that a function does not take values of these types.
type overloadError struct {
	function string
	args     []ref.Val
}

func (o overloadError) Error() string {
	names := make([]string, len(o.args))
	for i, arg := range o.args {
		names[i] = arg.Type().TypeName()
	}
	return fmt.Sprintf("no such overload: %s does not take (%s)", displayName(o.function), strings.Join(names, ", "))
}

func noOverload(function string, args ...ref.Val) ref.Val {
	return types.WrapErr(overloadError{function, slices.Clone(args)})
}

// displayName turns CEL's inner names, such as _+_ and @in, into what people write.
func displayName(function string) string { return strings.Trim(function, "_@") }

// Package order keeps events that arrive out of order from corrupting the thing they are about.
// An event older than the last one applied is ignored; one that came early is kept, and applied
// when its turn comes.
//
// Rules decide, and work with any storage. A Guard adds the bookkeeping, on a SQL store.
package order

import (
	"slices"
	"time"
)

// New is the state of an entity that no event has been applied to.
const New = ""

// Verdict says what to do with an event.
type Verdict string

// The verdicts.
const (
	Apply     Verdict = "apply"     // it is the next step
	Early     Verdict = "early"     // it can follow once other events have arrived
	Stale     Verdict = "stale"     // it is older than the last one applied, or repeats a state that cannot recur
	Forbidden Verdict = "forbidden" // no declared transitions lead to its state from here
)

// Rules list the states that may follow each state:
//
//	order.Rules{order.New: {"pending"}, "pending": {"approved", "declined"}, "approved": {"refunded"}}
//
// A state that may repeat lists itself. Empty Rules allow every transition, and only time counts.
type Rules map[string][]string

// Step is a state, and the time of the event that brings it.
type Step struct {
	State string
	Time  time.Time
}

// Judge says what to do with next, given the last step applied: the zero Step if there was none.
// Between steps of the same time, or with none, the transitions alone decide.
func (r Rules) Judge(last, next Step) Verdict {
	switch {
	case !next.Time.IsZero() && next.Time.Before(last.Time):
		return Stale
	case len(r) == 0 || slices.Contains(r[last.State], next.State):
		return Apply
	case r.leads(last.State, next.State):
		return Early
	case next.State == last.State:
		return Stale
	default:
		return Forbidden
	}
}

// leads reports whether one or more transitions go from one state to another.
func (r Rules) leads(from, to string) bool {
	reached := slices.Clone(r[from])
	for i := 0; i < len(reached); i++ { // reached grows
		for _, state := range r[reached[i]] {
			if !slices.Contains(reached, state) {
				reached = append(reached, state)
			}
		}
	}
	return slices.Contains(reached, to)
}

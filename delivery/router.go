package delivery

import (
	"fmt"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/subscriptions"
)

// A router fans events out over one version of a tenant's subscriptions.
type router struct {
	set        *subscriptions.Set
	deliveries int
	failures   map[int]store.FilterErrors // by lane
}

func (r *router) lanesFor(draft *Draft) (lanes []int) {
	candidate := &subscriptions.Candidate{Type: draft.Type, Data: draft.Data}
	for _, sub := range r.set.All {
		if sub.Status == store.Disabled {
			continue
		}
		wanted, err := sub.Wants(candidate)
		if err != nil {
			r.noteFailure(sub.Lane.Number, err)
		}
		if wanted {
			lanes = append(lanes, sub.Lane.Number)
		}
	}
	r.deliveries += len(lanes)
	return lanes
}

func (r *router) noteFailure(lane int, err error) {
	if r.failures == nil {
		r.failures = map[int]store.FilterErrors{}
	}
	r.failures[lane] = store.FilterErrors{Count: r.failures[lane].Count + 1, Last: fmt.Sprintf("%.300s", err)}
}

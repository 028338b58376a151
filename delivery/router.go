package delivery

import (
	"fmt"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

// A router fans events out over one version of a tenant's subscriptions.
type router struct {
	set        *subscriptions.Set
	deliveries int
	failures   map[int]store.FilterErrors // by the subscriptions' numbers
}

// match returns the numbers of the subscriptions that want an event.
func (r *router) match(draft *Draft) (numbers []int) {
	candidate := &subscriptions.Candidate{Type: draft.Type, Data: draft.Data}
	for _, sub := range r.set.All {
		if sub.Status == webhook.Disabled {
			continue
		}
		wanted, err := sub.Wants(candidate)
		if err != nil {
			r.noteFailure(sub.Number, err)
		}
		if wanted {
			numbers = append(numbers, sub.Number)
		}
	}
	r.deliveries += len(numbers)
	return numbers
}

func (r *router) noteFailure(number int, err error) {
	if r.failures == nil {
		r.failures = map[int]store.FilterErrors{}
	}
	r.failures[number] = store.FilterErrors{Count: r.failures[number].Count + 1, Last: fmt.Sprintf("%.300s", err)}
}

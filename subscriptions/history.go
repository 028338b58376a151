package subscriptions

import (
	"context"
	"encoding/json/v2"

	"github.com/pombo/pombo/internal/webhook"
)

// FormatsOf returns the format that each of a subscription's attempts had. It is nil for
// an attempt from format 1, which did not keep that. current is nil once the subscription is deleted.
func (r *Registry) FormatsOf(ctx context.Context, key webhook.SubscriptionKey, current *Subscription, attempts []webhook.Attempt) ([]*Format, error) {
	if len(attempts) == 0 {
		return nil, nil
	}
	past, err := r.store.PastSettings(ctx, key, attempts[0].Version)
	formats := make([]*Format, len(attempts))
	for i := 0; i < len(attempts) && err == nil; i++ {
		for len(past) > 0 && past[0].Until <= attempts[i].Version {
			past = past[1:]
		}
		switch {
		case attempts[i].Version == 0:
		case len(past) > 0:
			err = json.Unmarshal([]byte(past[0].Document), &formats[i])
		case current != nil:
			formats[i] = &current.Format
		}
	}
	return formats, err
}

package schedule

import (
	"context"
	"slices"
	"time"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

const (
	mostAhead   = 256                   // a larger group gains little from one round trip less, and would hold its locks longer
	oldestAhead = 10 * time.Millisecond // an older read is made again, since a cancel or an edit may have come
)

// readAhead is the deliveries that the last commit read for the slots which it freed.
type readAhead struct {
	deliveries []store.Current
	at         time.Time
}

// successors returns the deliveries that the group's lanes will most likely pick once it is committed.
// A lane that batches is left out, since its next requests depend on what arrives meanwhile.
func (g *group) successors() (keys []webhook.DeliveryKey) {
	seen := map[*lane]bool{}
	for _, r := range g.landed {
		if l := r.lane; !seen[l] && l.batchSize == 0 {
			seen[l] = true
			for _, w := range l.head[:min(len(l.head), l.gathered)] {
				keys = append(keys, w.DeliveryKey)
			}
		}
	}
	if len(keys) > mostAhead {
		return nil
	}
	return keys
}

// answers reports whether it is as good as a new read of the keys.
func (a readAhead) answers(keys []webhook.DeliveryKey) bool {
	same := func(key webhook.DeliveryKey, d store.Current) bool { return key == d.DeliveryKey }
	return time.Since(a.at) < oldestAhead && slices.EqualFunc(keys, a.deliveries, same)
}

// current reads deliveries that are about to be sent, unless a commit has only just read them.
func (o *owner) current(ctx context.Context, keys []webhook.DeliveryKey) ([]store.Current, error) {
	ahead := o.ahead
	if o.ahead = (readAhead{}); ahead.answers(keys) {
		return ahead.deliveries, nil
	}
	return o.Store.Current(ctx, keys)
}

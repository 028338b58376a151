package schedule

import (
	"time"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

const (
	// BatchBytes is the longest body of a request that holds several events.
	BatchBytes    = 1 << 20
	envelopeBytes = 128 // about what an envelope adds to its data
	// Each retry goes in a batch this many times smaller, so an event that always fails is soon alone.
	splitFactor = 10
	regrowAfter = 30 * time.Second // from when a batch was last halved or doubled
)

// nextBatch returns how many deliveries from the head make the next request. Zero means that they wait for more.
func (l *lane) nextBatch(now webhook.Time) int {
	if l.batchSize == 0 {
		return 1
	}
	limit, bytes, sendAt := l.batchSize, 0, webhook.Never
	for i, w := range l.head {
		limit, bytes = min(limit, l.batchLimit(w)), bytes+w.Size+envelopeBytes
		if i > 0 && (i >= limit || bytes > BatchBytes) {
			return i
		}
		if sendAt = min(sendAt, w.Due.Add(time.Duration(l.sub.Batch.MaxWait))); w.Stage == webhook.Retrying {
			sendAt = now
		}
	}
	switch {
	case len(l.head) == limit, l.breaker.Open():
	case l.more && (sendAt > now || !l.justRead):
		l.reread() // the database may have enough to fill the batch
		return 0
	case sendAt > now:
		l.resumeAt = sendAt
		return 0
	}
	return len(l.head)
}

func (l *lane) batchLimit(w store.Waiting) int {
	limit := l.sub.Batch.MaxEvents
	for range w.Round {
		limit /= splitFactor
	}
	return max(1, limit)
}

// growBatch undoes a 413's halving in steps, so that one large event does not keep batches small for good.
func (l *lane) growBatch(now webhook.Time) {
	if now.Sub(l.resized) >= regrowAfter {
		l.batchSize, l.resized = min(2*l.batchSize, l.sub.Batch.MaxEvents), now
	}
}

// heirsOf returns how many blocked deliveries each key of a batch is to free, so that together they fill the next.
func (l *lane) heirsOf(r *request) int {
	keys := map[int64]bool{}
	for i := range r.flights {
		keys[r.flights[i].KeyHash] = true
	}
	return (l.batchSize + len(keys) - 1) / len(keys)
}

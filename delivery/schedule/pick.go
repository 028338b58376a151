package schedule

import (
	"slices"
	"time"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

// A request carries one delivery or a batch, from when it is admitted until its results are committed.
type request struct {
	lane     *lane
	sub      *subscriptions.Subscription
	flights  []flight
	permit   permit
	admitted webhook.Time
	weight   int64
}

// A flight is a delivery in a request of this owner's, or of an earlier owner's that has not ended.
type flight struct {
	store.Flight
	delivery webhook.Delivery
	listed   bool // in the database, for other nodes to see
	landed   bool
}

// pick takes from the head what may be sent now, one list for each request, and subtracts its weight from room.
func (l *lane) pick(now webhook.Time, room *int64) (picked [][]store.Waiting) {
	count := l.vacancies(now)
	if l.limiter != nil && count > 0 && len(l.head) > 0 {
		tokens := l.limiter.TokensAt(now.UTC())
		if count = min(count, int(tokens)); count < 1 {
			l.resumeAt = now.Add(max(shortestPause, time.Duration((1-tokens)/l.sub.RateLimit*float64(time.Second))))
		}
	}
	for len(picked) < count && len(l.head) > 0 {
		size := l.nextBatch(now)
		next, taken := l.head[:size], l.requests-l.landed+len(picked) // a request that has landed has given its room back
		weight := l.policy.requestWeight()
		for _, w := range next {
			weight += int64(w.Size)
		}
		if size == 0 || !l.hasRoom(taken, weight, *room) {
			if size > 0 && taken == 0 {
				l.resumeAt = now.Add(roomPause)
			}
			break
		}
		picked, *room = append(picked, next), *room-weight
		if l.head, l.justRead = l.head[size:], false; l.sub.Ordered && l.batchSize > 0 {
			l.dropFollowers(next)
		}
	}
	return picked
}

// dropFollowers keeps an ordering key out of a second batch. The lane reads again once the first is committed.
func (l *lane) dropFollowers(batch []store.Waiting) {
	busy := map[int64]bool{}
	for _, w := range batch {
		busy[w.KeyHash] = true
	}
	l.head = slices.DeleteFunc(l.head, func(w store.Waiting) bool { return busy[w.KeyHash] })
}

// admit makes a request of picked deliveries, less any that the database rules out.
// It returns nil if none is left, or if the breaker refuses.
func (l *lane) admit(picked []store.Current, now webhook.Time) *request {
	r := &request{lane: l, sub: l.sub, admitted: now, weight: l.policy.requestWeight(), flights: make([]flight, 0, len(picked))}
	for i := range picked {
		d := &picked[i].Delivery
		if l.stale = l.stale || picked[i].Version != l.sub.Version; l.stale {
			return nil
		}
		if l.maySend(&picked[i], now) && !slices.ContainsFunc(r.flights, func(f flight) bool { return f.Position == d.Position }) {
			r.flights, r.weight = append(r.flights, flight{delivery: *d, DeliveryKey: d.DeliveryKey, KeyHash: d.KeyHash}), r.weight+int64(d.Size)
		} else if l.sub.Ordered && len(picked) > 1 {
			l.reread() // the rest of the batch may have to wait for this one
			break
		}
	}
	if len(r.flights) == 0 || !l.askBreaker(r) {
		return nil
	}
	if l.limiter != nil {
		if l.limiter.AllowN(now.UTC(), 1); l.sub.RateLimit < 1 {
			l.health.LastPacedAt = now
		}
	}
	l.requests++
	for i := range r.flights {
		f := &r.flights[i]
		f.Probe, f.Deadline, l.flights[f.Position] = r.permit.probe, now.Add(l.sub.AttemptTimeout()+2*flightSlack), f
	}
	return r
}

func (l *lane) maySend(d *store.Current, now webhook.Time) bool {
	switch {
	case d.Stage == "", !d.IsDue(d.Due, now), l.flights[d.Position] != nil,
		d.Stage == webhook.Untried && d.Due > d.Gate, d.Stage == webhook.Blocked && l.sub.Ordered:
		return false
	}
	return true
}

func (l *lane) askBreaker(r *request) (allowed bool) {
	first := &r.flights[0].delivery
	if r.permit, allowed = l.breaker.allow(first, r.admitted); !allowed {
		l.reread()
		l.resumeAt = l.breaker.nextLook(first, r.admitted)
	}
	return allowed
}

// free gives up a request's slot and its ordering keys.
func (l *lane) free(r *request) {
	l.requests--
	for i := range r.flights {
		delete(l.flights, r.flights[i].Position)
	}
}

package modeltest

import (
	"fmt"
	"slices"
	"time"

	"github.com/pombo/pombo/internal/store"
)

// A lane is what a subscription's owner expects of it.
type lane struct {
	store.Lane
	limits     store.Limits
	status     store.LaneStatus
	deliveries []*delivery
	heldUntil  time.Time
	sent       []time.Time // since the rate last changed
	resets     int
	era        int // changes whenever ordering is switched on or off
}

type delivery struct {
	lane     *lane
	event    *store.Event
	era      int // the lane's, when the event was accepted
	status   store.Status
	attempts int
	due      time.Time
	flight   *flight

	reopened bool // by a replay, so it has no place in the order
	hurried  bool // replayed while pending, so it may pass others
	again    bool // replayed while in flight
}

// A flight is a claim that a worker holds, or held until its lease ran out.
type flight struct {
	claim       *store.Claim
	delivery    *delivery
	deadline    time.Time
	resets, era int
}

func (d *delivery) String() string {
	return fmt.Sprintf("%s (key %q) for lane %d", d.event.ID(), d.event.OrderingKey, d.lane.Number)
}

func (l *lane) isClosed() bool { return l.status == store.Disabled || l.status == store.Deleted }

func (l *lane) find(position store.Position) *delivery {
	if i := slices.IndexFunc(l.deliveries, func(d *delivery) bool { return d.event.Position == position }); i >= 0 {
		return l.deliveries[i]
	}
	return nil
}

func (l *lane) add(event *store.Event) *delivery {
	d := &delivery{lane: l, event: event, era: l.era, status: store.StatusPending, due: event.DeliverAt.Time()}
	l.deliveries = append(l.deliveries, d)
	return d
}

func (l *lane) count(fact func(*delivery) bool) (n int) {
	for _, d := range l.deliveries {
		if fact(d) {
			n++
		}
	}
	return n
}

func (l *lane) close(status store.LaneStatus, ending store.Status) {
	l.status = status
	for _, d := range l.deliveries {
		d.end(ending)
	}
}

func (d *delivery) isPending() bool { return d.status == store.StatusPending }
func (d *delivery) isFlying() bool  { return d.flight != nil }

func (d *delivery) end(status store.Status) {
	if d.isPending() {
		d.status, d.again = status, false
	}
}

func (d *delivery) replay(due time.Time) {
	d.hurried, d.reopened = true, d.reopened || !d.isPending()
	d.status, d.due, d.again = store.StatusPending, due, d.isFlying()
}

// land ends the delivery's flight.
func (d *delivery) land(result *store.Result, now time.Time) {
	again := d.again
	d.flight, d.again = nil, false
	if result.Attempt != nil {
		d.attempts++
	}
	switch {
	case again:
		d.due = now
	case result.Outcome == store.Succeeded:
		d.status = store.StatusSucceeded // even if it was canceled meanwhile: the receiver has it
	case result.Outcome == store.Failed:
		d.end(store.StatusFailed)
	default:
		d.due = now.Add(result.Wait)
	}
}

// objection says which promise a claim of the delivery would break, if any.
func (d *delivery) objection(now time.Time) string {
	l := d.lane
	switch {
	case l.status != store.Active:
		return "its subscription is " + string(l.status)
	case !d.isPending():
		return "it is " + string(d.status)
	case d.isFlying():
		return "it is in flight already"
	case now.Before(d.due):
		return "it is not due"
	case now.Before(l.heldUntil):
		return "its subscription is held"
	case l.count((*delivery).isFlying) >= l.limits.MaxInFlight:
		return "max_in_flight is reached"
	case l.isPastRate(now):
		return "the rate limit is reached"
	}
	for _, other := range l.deliveries {
		switch {
		case !l.limits.Ordered || other.event.OrderingKey != d.event.OrderingKey:
		case other.isFlying() && other.flight.era == l.era:
			return fmt.Sprintf("%s is in flight", other)
		case other.isPending() && other.precedes(d):
			return fmt.Sprintf("%s has yet to finish", other)
		}
	}
	return ""
}

func (d *delivery) precedes(other *delivery) bool {
	return d.era == d.lane.era && other.era == d.era && !d.reopened && !other.hurried && d.event.Place().Compare(other.event.Place()) < 0
}

// isPastRate reports whether one more attempt would put any span of time over
// its rate and a burst of one second's worth.
func (l *lane) isPastRate(now time.Time) bool {
	rate := l.limits.Rate
	for i, at := range l.sent {
		if rate > 0 && float64(len(l.sent)-i+1) > max(1, rate)+rate*now.Sub(at).Seconds()+1e-6 {
			return true
		}
	}
	return false
}

// neglected returns a delivery that nothing holds back though the lane is idle.
func (l *lane) neglected(now time.Time) *delivery {
	if l.status != store.Active || now.Before(l.heldUntil) || l.limits.Rate > 0 || l.count((*delivery).isFlying) > 0 {
		return nil
	}
	for _, d := range l.deliveries {
		blocks := func(other *delivery) bool {
			return other.isPending() && other.attempts > 0 && now.Before(other.due) && other.event.OrderingKey == d.event.OrderingKey
		}
		if d.isPending() && !now.Before(d.due) && (!l.limits.Ordered || l.count(blocks) == 0) {
			return d
		}
	}
	return nil
}

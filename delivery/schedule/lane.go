package schedule

import (
	"time"

	"golang.org/x/time/rate"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

const (
	firstWindow   = 4
	longestHead   = 256
	shortestPause = 10 * time.Millisecond // so that a fast rate limit lets several through at a time
	// An attempt may begin this long after its delivery was read, and takes this much longer to record.
	flightSlack = 2 * time.Second
)

// A lane decides what one subscription may send. It does no I/O, and only the
// goroutine of its owner uses it.
type lane struct {
	key    webhook.SubscriptionKey
	policy *Policy
	sub    *subscriptions.Subscription // nil until it is first read
	stale  bool                        // sub must be read again
	owned  webhook.Time                // when this owner took the partition

	head     []store.Waiting // the next deliveries to send, in order
	more     bool            // the database may have due deliveries that head lacks
	blocking bool            // the last read blocked deliveries, and that is not committed yet
	flights  map[webhook.Position]*flight
	landed   int // flights that have ended, and hold their slot until their result is committed

	window   int // how many may be in flight; it adapts, up to max_in_flight
	limiter  *rate.Limiter
	breaker  *breaker
	health   webhook.Health
	disable  string       // why the lane has asked for its subscription to be disabled
	resumeAt webhook.Time // when a hold, the rate limit or the breaker next lets it send

	laneTimers
}

// A flight is an attempt, from when it is admitted until its result is committed.
type flight struct {
	store.Flight
	lane     *lane
	admitted webhook.Time
	delivery webhook.Delivery
	sub      *subscriptions.Subscription // nil if an earlier owner is making the attempt
	permit   permit
	listed   bool // in the database, for other nodes to see
	landed   bool
}

func newLane(key webhook.SubscriptionKey, policy *Policy) *lane {
	return &lane{key: key, policy: policy, stale: true, window: firstWindow, flights: map[webhook.Position]*flight{}}
}

// adopt takes the subscription as it has just been read. What the lane knows of the
// endpoint is newer than what is stored, unless someone has reset it.
func (l *lane) adopt(sub *subscriptions.Subscription, now webhook.Time) {
	if l.sub == nil || l.sub.Reset != sub.Reset {
		l.health, l.breaker, l.disable = sub.Health, newBreaker(l.policy, sub.Health.Breaker, now), ""
		l.window = min(l.window, firstWindow)
	}
	if sub.Status.Closed() {
		l.disable = ""
	}
	if l.sub != nil || sub.Ordered || l.breaker.Open() {
		l.reread()
	}
	l.sub, l.stale, l.resumeAt = sub, false, 0

	limit, burst := rate.Limit(sub.RateLimit), max(1, int(sub.RateLimit))
	switch {
	case limit == 0:
		l.limiter = nil
	case l.limiter == nil:
		l.limiter = rate.NewLimiter(limit, burst)
		if last := l.health.LastPacedAt; last != 0 {
			l.limiter.AllowN(last.UTC(), 1)
		} else if limit >= 1 && sub.CreatedAt.Before(l.owned.UTC()) {
			l.limiter.AllowN(l.owned.UTC(), burst) // the last owner may just have spent the burst
		}
	default:
		l.limiter.SetLimitAt(now.UTC(), limit)
		l.limiter.SetBurstAt(now.UTC(), burst)
	}
}

// offer takes a delivery that has just been accepted, and reports whether the lane may be able to send it.
func (l *lane) offer(w store.Waiting, now webhook.Time) bool {
	switch {
	case l.sub != nil && l.breaker.Open():
		l.reread()
		return l.resumeAt == 0 || l.breaker.NewProbeAt <= now
	case l.more || len(l.head) >= longestHead || l.sub != nil && l.sub.Ordered:
		l.more = true // tasks can arrive out of order, so the database says what comes next
	default:
		l.head = append(l.head, w)
	}
	return true
}

// reread forgets what the lane meant to send next, so that it asks the database.
func (l *lane) reread() { l.head, l.more = nil, true }

func (l *lane) hasWork() bool { return l.more || len(l.head) > 0 }

// vacancies returns how many more attempts the status, the hold and the window allow.
func (l *lane) vacancies(now webhook.Time) int {
	switch {
	case l.sub.Status != webhook.Active || l.disable != "":
		return 0
	case l.health.HeldUntil > now:
		l.resumeAt = l.health.HeldUntil
		return 0
	case l.breaker.probing:
		return 0
	case l.breaker.Open():
		return min(1, l.sub.MaxInFlight-len(l.flights))
	}
	return min(l.window, l.sub.MaxInFlight) - len(l.flights)
}

// pick takes from the head what may be sent now, and subtracts its weight from room.
func (l *lane) pick(now webhook.Time, room *int64) (picked []store.Waiting) {
	count := l.vacancies(now)
	if l.limiter != nil && count > 0 && len(l.head) > 0 {
		tokens := l.limiter.TokensAt(now.UTC())
		if count = min(count, int(tokens)); count < 1 {
			l.resumeAt = now.Add(max(shortestPause, time.Duration((1-tokens)/l.sub.RateLimit*float64(time.Second))))
		}
	}
	for len(picked) < count && len(l.head) > 0 {
		next, taken := l.head[0], int64(len(l.flights)+len(picked))
		// No lane gets more than a sixteenth of what is left, so greedy ones share it evenly.
		if taken > 0 && (taken+1)*weightOf(next.Size) > *room/16 {
			break
		}
		l.head = l.head[1:]
		if l.flights[next.Position] == nil {
			picked, *room = append(picked, next), *room-weightOf(next.Size)
		}
	}
	return picked
}

// weightOf returns about how much memory an attempt takes, with its connection.
func weightOf(dataSize int) int64 { return 48<<10 + int64(dataSize) }

// admit starts the flight of a picked delivery, unless the database or the breaker rules it out.
func (l *lane) admit(current store.Current, now webhook.Time) *flight {
	d := &current.Delivery
	switch {
	case current.Version != l.sub.Version:
		l.stale = true
		return nil
	case d.Stage == "", !d.IsDue(d.Due, now), l.flights[d.Position] != nil,
		d.Stage == webhook.Untried && d.Due > current.Gate, d.Stage == webhook.Blocked && l.sub.Ordered:
		return nil
	}
	permit, allowed := l.breaker.allow(d, now)
	if !allowed {
		l.reread()
		l.resumeAt = l.breaker.nextLook(d, now)
		return nil
	}
	if l.limiter != nil {
		if l.limiter.AllowN(now.UTC(), 1); l.sub.RateLimit < 1 {
			l.health.LastPacedAt = now
		}
	}
	f := &flight{lane: l, admitted: now, delivery: *d, sub: l.sub, permit: permit}
	f.Flight = store.Flight{DeliveryKey: d.DeliveryKey, KeyHash: d.KeyHash, Probe: permit.probe, Deadline: now.Add(l.sub.AttemptTimeout() + 2*flightSlack)}
	l.flights[d.Position] = f
	return f
}

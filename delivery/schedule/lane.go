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

	head     []store.Waiting  // the next deliveries to send, in order
	more     bool             // the database may have due deliveries that head lacks
	blocking bool             // the last read blocked deliveries, and that is not committed yet
	justRead bool             // nothing has been taken from head since it was read
	lastRead webhook.Position // the latest new delivery that a read has found; tasks up to it are ignored
	flights  map[webhook.Position]*flight
	requests int // the slots that those take
	landed   int // requests that have ended, and hold their slot until their result is committed
	gathered int // those of them whose commit has not begun

	window    int          // how many may be in flight; it adapts, up to max_in_flight
	batchSize int          // max_events, or less after a 413
	resized   webhook.Time // when batchSize was last halved or doubled
	limiter   *rate.Limiter
	breaker   *breaker
	health    webhook.Health
	disable   string       // why the lane has asked for its subscription to be disabled
	resumeAt  webhook.Time // when a hold, the rate limit or the breaker next lets it send

	laneTimers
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
	if l.sub == nil || l.sub.Format != sub.Format {
		l.batchSize = sub.Batch.MaxEvents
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
	case w.Position <= l.lastRead && w.Due == w.Position:
		return false
	case l.more || len(l.head) >= max(longestHead, 2*l.batchSize) || l.sub != nil && l.sub.Ordered:
		l.more = true // tasks can arrive out of order, so the database says what comes next
	default:
		l.head = append(l.head, w)
	}
	return true
}

// reread forgets what the lane meant to send next, so that it asks the database.
func (l *lane) reread() { l.head, l.more = nil, true }

func (l *lane) hasWork() bool { return l.more || len(l.head) > 0 }

// vacancies returns how many more requests the status, the hold and the window allow.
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
		return min(1, l.sub.MaxInFlight-l.requests)
	}
	return min(l.window, l.sub.MaxInFlight) - l.requests
}

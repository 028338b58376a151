package schedule

import (
	"slices"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

var testPolicy = Policy{BreakerThreshold: 5, BreakerCooldown: 30 * time.Second, DisableAfter: 72 * time.Hour}

// A bench drives one lane as its owner would, over a slice that stands for the database.
// Its tests run under testing/synctest, whose clock gobreaker reads too.
type bench struct {
	*lane
	t       *testing.T
	pending []store.Waiting
	last    webhook.Position
	room    int64

	requestOf map[webhook.Position]*request
}

func now() webhook.Time { return webhook.TimeOf(time.Now()) }

func newBench(t *testing.T, settings subscriptions.Settings, health webhook.Health) *bench {
	sub := &subscriptions.Subscription{}
	sub.Status, sub.Version, sub.Settings, sub.Health = webhook.Active, 1, settings, health
	if sub.MaxInFlight == 0 {
		sub.MaxInFlight = 32
	}
	b := &bench{lane: newLane(sub.SubscriptionKey, &testPolicy), t: t, room: roomBytes, requestOf: map[webhook.Position]*request{}}
	b.adopt(sub, now())
	return b
}

// edit gives the lane a new version of its subscription.
func (b *bench) edit(change func(*subscriptions.Subscription)) {
	sub := *b.sub
	sub.Version++
	change(&sub)
	b.adopt(&sub, now())
}

// publish adds an untried delivery for each ordering key. Their positions count from 1.
func (b *bench) publish(keys ...int64) {
	for _, key := range keys {
		b.last++
		w := store.Waiting{Position: b.last, Stage: webhook.Untried, Due: b.last, FirstDue: b.last, KeyHash: key}
		b.pending = append(b.pending, w)
		b.offer(w, now())
	}
}

func (b *bench) publishMany(count int) { b.publish(make([]int64, count)...) }

func (b *bench) row(position webhook.Position) *store.Waiting {
	return &b.pending[slices.IndexFunc(b.pending, func(w store.Waiting) bool { return w.Position == position })]
}

func (b *bench) readHead() (next store.Waiting) {
	queries := b.queries(now())
	answers := make([][]store.Waiting, len(queries))
	for i, q := range queries {
		for _, w := range b.pending {
			for _, earlier := range b.pending {
				if q.Ordered && earlier.KeyHash == w.KeyHash && earlier.Position < w.Position && (earlier.Stage != webhook.Untried || w.KeyHash != 0) {
					w.Behind = earlier.Position
				}
			}
			if w.Stage == q.Stage {
				answers[i] = append(answers[i], w)
			}
		}
		slices.SortStableFunc(answers[i], func(x, y store.Waiting) int { return int(x.Due - y.Due) })
		if q.LatestBy != 0 {
			slices.Reverse(answers[i])
		}
		answers[i] = answers[i][:min(len(answers[i]), q.Limit)]
	}
	blocks, next := b.fill(queries, answers, now())
	for _, block := range blocks {
		b.row(block.Position).Stage = webhook.Blocked
	}
	b.more, b.blocking = b.more || b.blocking, false
	return next
}

// start returns the positions of the attempts that the lane starts now.
func (b *bench) start() (started []webhook.Position) {
	for {
		for b.needsRead(now()) {
			b.readHead()
		}
		before, room := len(started), b.room
		for _, batch := range b.pick(now(), &room) {
			if r := b.admit(b.current(batch), now()); r != nil {
				for _, f := range r.flights {
					started, b.requestOf[f.Position] = append(started, f.Position), r
				}
			}
		}
		if len(started) == before && !b.needsRead(now()) || len(started) == before && b.resumeAt > now() {
			return started
		}
	}
}

func (b *bench) current(batch []store.Waiting) (all []store.Current) {
	for _, w := range batch {
		row := b.row(w.Position)
		d := webhook.Delivery{DeliveryKey: w.DeliveryKey, Stage: row.Stage, Due: row.Due, KeyHash: row.KeyHash}
		all = append(all, store.Current{Delivery: d, Version: b.sub.Version, Gate: webhook.Never})
	}
	return all
}

func (b *bench) wantStarts(want ...webhook.Position) {
	b.t.Helper()
	if got := b.start(); !slices.Equal(got, want) {
		b.t.Fatalf("started %v, want %v", got, want)
	}
}

// end lands and commits the requests that carry some deliveries. A failure of the endpoint is retried in a day.
func (b *bench) end(outcome Outcome, positions ...webhook.Position) {
	for _, position := range positions {
		r := b.requestOf[position]
		outcome.Results = []*webhook.Result{{Attempts: []webhook.Attempt{{Batch: len(r.flights)}}}}
		b.learn(r, outcome, now())
		b.free(r)
		b.more = b.more || b.sub.Ordered
		for _, f := range r.flights {
			switch row := b.row(f.Position); {
			case outcome.Verdict == NoAttempt, outcome.TooLarge:
				b.reread()
			case outcome.Verdict == EndpointFailed:
				row.Stage, row.Due, row.Round = webhook.Retrying, now().Add(24*time.Hour), row.Round+1
			default:
				b.remove(f.Position)
			}
		}
	}
}

// remove finishes a delivery, and unblocks the next with its key.
func (b *bench) remove(position webhook.Position) {
	key := b.row(position).KeyHash
	b.pending = slices.DeleteFunc(b.pending, func(w store.Waiting) bool { return w.Position == position })
	for range max(1, b.batchSize) {
		if heir := slices.IndexFunc(b.pending, func(w store.Waiting) bool { return w.KeyHash == key && w.Stage == webhook.Blocked }); heir >= 0 {
			b.pending[heir].Stage, b.pending[heir].Due = webhook.Untried, b.pending[heir].FirstDue
		}
	}
}

// fail makes one attempt after another fail, each of a new delivery.
func (b *bench) fail(count int, verdict Verdict) {
	b.t.Helper()
	for range count {
		b.publishMany(1)
		b.wantStarts(b.last)
		b.end(Outcome{Verdict: verdict}, b.last)
	}
}

// wantResumeIn checks that nothing starts until a wait is over, and moves the clock to its end.
func (b *bench) wantResumeIn(wait time.Duration) {
	b.t.Helper()
	for end := now().Add(wait); now() < end.Add(-2*time.Millisecond); {
		if b.wantStarts(); b.resumeAt <= now() || b.resumeAt > end.Add(time.Millisecond) {
			b.t.Fatalf("the lane resumes in %v, want at most %v", b.resumeAt.Sub(now()), end.Sub(now()))
		}
		time.Sleep(min(b.resumeAt, end.Add(-2*time.Millisecond)).Sub(now())) // on the fake clock
	}
	b.wantStarts()
	time.Sleep(b.resumeAt.Sub(now()))
}

var delivered, endpointFailed = Outcome{Verdict: Delivered}, Outcome{Verdict: EndpointFailed}

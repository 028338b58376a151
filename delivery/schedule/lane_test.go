package schedule

import (
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

// onFakeClock runs a test of a lane whose subscription has some settings.
func onFakeClock(t *testing.T, settings subscriptions.Settings, test func(*bench)) {
	synctest.Test(t, func(t *testing.T) { test(newBench(t, settings, webhook.Health{})) })
}

func TestTheWindowGrowsWithSuccessesAndHalvesOnATimeout(t *testing.T) {
	onFakeClock(t, subscriptions.Settings{MaxInFlight: 6}, func(b *bench) {
		b.publishMany(1000)
		b.wantStarts(1, 2, 3, 4)
		b.end(delivered, 1)
		b.wantStarts(5, 6)
		b.end(delivered, 2, 3, 4)
		b.wantStarts(7, 8, 9, 10)
		b.end(Outcome{Verdict: EndpointFailed, TimedOut: true}, 5)
		b.end(Outcome{Verdict: EventFailed}, 6, 7, 8)
		b.wantStarts(11)
	})
}

func TestALongBacklogGoesInOrderThroughABoundedHead(t *testing.T) {
	onFakeClock(t, subscriptions.Settings{MaxInFlight: 1}, func(b *bench) {
		b.publishMany(3 * longestHead)
		for position := webhook.Position(1); position <= b.last; position++ {
			if len(b.head) > longestHead {
				t.Fatalf("the head holds %d deliveries", len(b.head))
			}
			b.wantStarts(position)
			b.end(delivered, position)
		}
		b.wantStarts()
	})
}

func TestADueRetryGoesBeforeUntriedDeliveries(t *testing.T) {
	onFakeClock(t, subscriptions.Settings{MaxInFlight: 1}, func(b *bench) {
		b.fail(1, EndpointFailed)
		if next := b.readHead(); next.Position != 1 || next.Due != now().Add(24*time.Hour) {
			t.Fatalf("the next delivery to fall due is %+v, want the retry", next)
		}
		time.Sleep(24 * time.Hour)
		b.publishMany(2)
		b.reread() // as the retry's task does
		b.wantStarts(1)
	})
}

func TestAHoldStopsTheLaneUntilItEndsOrIsLifted(t *testing.T) {
	onFakeClock(t, subscriptions.Settings{MaxInFlight: 1}, func(b *bench) {
		b.publishMany(3)
		b.wantStarts(1)
		b.end(Outcome{Verdict: EndpointFailed, Hold: time.Minute}, 1)
		b.wantResumeIn(time.Minute)
		b.wantStarts(2)
		b.end(Outcome{Verdict: NoAttempt, Hold: time.Hour}, 2)
		b.edit(func(s *subscriptions.Subscription) { s.Description = "an edit is no reset" })
		b.wantStarts()
		b.edit(func(s *subscriptions.Subscription) { s.Reset = s.Version })
		b.wantStarts(2)
	})
}

func TestAReplyFromBeforeAResetIsIgnored(t *testing.T) {
	onFakeClock(t, subscriptions.Settings{}, func(b *bench) {
		b.publishMany(1)
		b.wantStarts(1)
		b.edit(func(s *subscriptions.Subscription) { s.Reset = s.Version })
		b.end(Outcome{Verdict: EventFailed, Gone: true, Hold: time.Hour}, 1)
		if report := b.report(); report.Disable != "" || report.Health != (webhook.Health{}) {
			t.Fatalf("got %+v, want no news", report)
		}
	})
}

func TestARateLimitAllowsOneSecondsBurst(t *testing.T) {
	onFakeClock(t, subscriptions.Settings{RateLimit: 2}, func(b *bench) {
		b.publishMany(4)
		b.wantStarts(1, 2)
		b.wantResumeIn(500 * time.Millisecond)
		b.wantStarts(3)
	})
}

func TestASlowRateLimitOutlastsARestart(t *testing.T) {
	onFakeClock(t, subscriptions.Settings{RateLimit: 0.01}, func(b *bench) {
		b.fail(1, Delivered)
		time.Sleep(40 * time.Second)
		b = newBench(b.t, b.sub.Settings, b.report().Health)
		b.publishMany(1)
		b.wantResumeIn(time.Minute)
		b.wantStarts(1)
	})
}

func TestEndpointsThatHangLeaveRoomForThoseThatWork(t *testing.T) {
	onFakeClock(t, subscriptions.Settings{}, func(b *bench) {
		b.publishMany(6)
		b.room = roomBytes/8 - 1
		b.wantStarts() // nothing is known of it yet
		b.room++
		b.wantStarts(1, 2, 3, 4)
		b.end(delivered, 1, 2, 3, 4)

		b.room = connectionBytes
		b.wantStarts(5) // it works, so it may take the last of the room, but only for one request
		b.end(endpointFailed, 5)
		b.room = roomBytes/2 - 1
		b.wantStarts()
		b.room++
		b.wantStarts(6)
	})
}

func TestAResultThatAwaitsItsCommitTakesNoRoom(t *testing.T) {
	onFakeClock(t, subscriptions.Settings{}, func(b *bench) {
		b.publishMany(1)
		b.wantStarts(1)
		b.end(delivered, 1)

		b.room = connectionBytes
		b.publishMany(2)
		b.wantStarts(2)
		b.landed++
		b.wantStarts(3)
	})
}

func TestOnlyWhatTheDatabaseConfirmsIsAdmitted(t *testing.T) {
	onFakeClock(t, subscriptions.Settings{Ordered: true}, func(b *bench) {
		for name, change := range map[string]func(*store.Current){
			"finished":       func(c *store.Current) { c.Stage = "" },
			"not due":        func(c *store.Current) { c.Due = now() + 1 },
			"behind a gate":  func(c *store.Current) { c.Gate = c.Due - 1 },
			"blocked":        func(c *store.Current) { c.Stage = webhook.Blocked },
			"edited or gone": func(c *store.Current) { c.Version++ },
		} {
			current := store.Current{Stage: webhook.Untried, Due: now(), Version: 1, Gate: webhook.Never}
			if change(&current); b.admit([]store.Current{current}, now()) != nil {
				t.Fatalf("a delivery that is %s was admitted", name)
			}
		}
		if !b.stale {
			t.Fatal("the lane does not ask for the edited subscription")
		}
	})
}

func TestARetryHoldsBackItsOwnKeyOnly(t *testing.T) {
	onFakeClock(t, subscriptions.Settings{Ordered: true}, func(b *bench) {
		b.publishMany(2 * longestHead)
		b.publish(7, 7)
		b.wantStarts(1, b.last-1)
		b.end(endpointFailed, 1)
		b.end(delivered, b.last-1)
		b.wantStarts(b.last)
		b.remove(1) // a cancel
		b.reread()
		b.wantStarts(2)
	})
}

func TestADeliveryCanceledInFlightKeepsItsKey(t *testing.T) {
	onFakeClock(t, subscriptions.Settings{Ordered: true}, func(b *bench) {
		b.publishMany(2)
		b.wantStarts(1)
		b.remove(1)
		b.reread()
		b.wantStarts()
		b.free(b.requestOf[1])
		b.reread()
		b.wantStarts(2)
	})
}

func TestKeysKeepTheirOrderThroughFailuresAndRestarts(t *testing.T) {
	for seed := range uint64(60) {
		settings := subscriptions.Settings{Ordered: true, MaxInFlight: 3}
		settings.Batch.MaxEvents = []int{0, 3, 20}[seed%3]
		onFakeClock(t, settings, func(b *bench) {
			random := rand.New(rand.NewPCG(seed, 0))
			for step := 0; b.last < 100 || len(b.pending) > 0; step++ {
				if b.last < 100 {
					b.publish(random.Int64N(4))
				}
				for _, position := range b.start() {
					b.wantInTurn(position)
				}
				for position := range b.last + 1 {
					if chance := random.IntN(8); b.flights[position] != nil && chance == 0 {
						b.end(endpointFailed, position)
					} else if b.flights[position] != nil && chance < 4 {
						b.end(delivered, position)
					}
				}
				switch chance := random.IntN(20); {
				case step > 10_000:
					t.Fatalf("seed %d: stuck with %+v", seed, b.pending)
				case chance == 0: // a crash
					sub := b.sub
					b.lane = newLane(b.key, &testPolicy)
					b.adopt(sub, now())
				case chance < 4:
					time.Sleep(24 * time.Hour)
					b.reread()
				}
			}
		})
	}
}

// wantInTurn checks that every earlier delivery with a delivery's key is ahead of it in the same request.
func (b *bench) wantInTurn(position webhook.Position) {
	flights := b.requestOf[position].flights
	ahead := flights[:slices.IndexFunc(flights, func(f flight) bool { return f.Position == position })]
	for _, w := range b.pending {
		if w.KeyHash == b.row(position).KeyHash && w.Position < position && !slices.ContainsFunc(ahead, func(f flight) bool { return f.Position == w.Position }) {
			b.t.Fatalf("%d was sent ahead of %d", position, w.Position)
		}
	}
}

package schedule

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/sony/gobreaker/v2"

	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

func (b *bench) wantCircuit(want gobreaker.State) {
	b.t.Helper()
	if got := b.breaker.circuit.State(); got != want || b.health.Breaker.Open() != (want != gobreaker.StateClosed) {
		b.t.Fatalf("the breaker is %v and saved as %+v, want %v", got, b.health.Breaker, want)
	}
}

func TestOnlyFailuresOfTheEndpointInARowOpenTheBreaker(t *testing.T) {
	onFakeClock(t, subscriptions.Settings{}, func(b *bench) {
		b.fail(4, EndpointFailed)
		b.fail(1, Delivered)
		b.fail(4, EndpointFailed)
		b.fail(10, EventFailed)
		b.wantCircuit(gobreaker.StateClosed)

		b = newBench(b.t, b.sub.Settings, b.report().Health) // the count outlasts a restart
		b.fail(1, EndpointFailed)
		b.wantCircuit(gobreaker.StateOpen)
	})
}

func TestAnOpenBreakersProbesBackOffAndTakeTurns(t *testing.T) {
	onFakeClock(t, subscriptions.Settings{MaxInFlight: 1}, func(b *bench) {
		b.publishMany(20)
		for _, position := range []webhook.Position{1, 2, 3, 4, 5, 20} { // the newest probes at once
			b.wantStarts(position)
			b.end(endpointFailed, position)
		}
		for _, probe := range []struct {
			seconds  time.Duration
			position webhook.Position
		}{{30, 6}, {60, 19}, {120, 7}, {240, 18}, {480, 8}, {600, 17}, {600, 9}} {
			b.wantResumeIn(probe.seconds * time.Second)
			b.wantStarts(probe.position)
			b.wantCircuit(gobreaker.StateHalfOpen)
			b.end(endpointFailed, probe.position)
		}
	})
}

func TestANewDeliveryProbesWithinOneCooldown(t *testing.T) {
	onFakeClock(t, subscriptions.Settings{}, func(b *bench) {
		b.fail(5, EndpointFailed)
		b.publishMany(500)
		for range 8 {
			for len(b.start()) == 0 {
				time.Sleep(b.resumeAt.Sub(now()))
			}
			b.end(endpointFailed, slices.Collect(maps.Keys(b.flights))...)
		}
		time.Sleep(10 * time.Second)
		b.publishMany(1)
		b.wantResumeIn(20 * time.Second)
		b.wantStarts(b.last)
		b.end(delivered, b.last)
		b.wantCircuit(gobreaker.StateClosed)
		if started := b.start(); len(started) != 2 {
			t.Fatalf("started %v, want a window of two", started)
		}
	})
}

func TestAProbeKeepsTheOrderOfItsKey(t *testing.T) {
	onFakeClock(t, subscriptions.Settings{Ordered: true, MaxInFlight: 1}, func(b *bench) {
		b.publish(1, 2, 3, 4, 5, 6, 7, 7, 1, 0, 0)
		for _, position := range []webhook.Position{1, 2, 3, 4, 5} {
			b.wantStarts(position)
			b.end(endpointFailed, position)
		}
		if started := b.start(); len(started) != 1 || started[0] != 7 && started[0] != 10 {
			t.Fatalf("started %v, want a recent delivery that is the first of its key", started)
		}
	})
}

func TestAnOpenBreakerOutlastsARestart(t *testing.T) {
	onFakeClock(t, subscriptions.Settings{}, func(b *bench) {
		b.fail(6, EndpointFailed)
		time.Sleep(10 * time.Second)
		b = newBench(b.t, b.sub.Settings, b.report().Health)
		b.last = 6
		b.publishMany(2)
		b.wantResumeIn(20 * time.Second)
		b.wantStarts(8)
	})
}

func TestAReplayProbesAtOnce(t *testing.T) {
	onFakeClock(t, subscriptions.Settings{}, func(b *bench) {
		b.fail(6, EndpointFailed)
		b.publishMany(2)
		b.wantStarts()
		b.row(3).Due = 0
		b.reread()
		b.wantStarts(3)
	})
}

func TestAProbeThatWasNotSentIsNotSpent(t *testing.T) {
	onFakeClock(t, subscriptions.Settings{}, func(b *bench) {
		b.fail(5, EndpointFailed)
		b.fail(1, NoAttempt)
		b.wantStarts(6)
		b.end(endpointFailed, 6)
		b.publishMany(1)
		b.wantResumeIn(30 * time.Second)
		b.wantStarts(7)
		b.end(Outcome{Verdict: NoAttempt}, 7)
		b.wantStarts(7)
	})
}

func TestDisablingTakesTwentyFailuresAndThreeDays(t *testing.T) {
	for _, c := range []struct {
		failures int
		after    time.Duration
		want     string
	}{{19, 100 * time.Hour, ""}, {30, 71 * time.Hour, ""}, {20, 72 * time.Hour, webhook.DisabledFailing}} {
		onFakeClock(t, subscriptions.Settings{}, func(b *bench) {
			b.fail(c.failures-1, EventFailed)
			time.Sleep(c.after)
			b.fail(1, EventFailed)
			if b.publishMany(1); b.report().Disable != c.want || (len(b.start()) == 0) != (c.want != "") {
				t.Errorf("%+v: got %+v", c, b.report())
			}
		})
	}
}

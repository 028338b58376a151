package schedule

import (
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

func TestAnOpenBreakerRefusesAllButProbesWhichBackOff(t *testing.T) {
	onFakeClock(t, subscriptions.Settings{}, func(b *bench) {
		b.fail(6, EndpointFailed) // the sixth is the free probe
		b.publishMany(20)
		position := webhook.Position(7)
		for _, seconds := range []time.Duration{30, 60, 120, 240, 480, 600, 600} {
			b.wantResumeIn(seconds * time.Second)
			b.wantStarts(position)
			b.wantCircuit(gobreaker.StateHalfOpen)
			b.end(endpointFailed, position)
			position++
		}
		b.wantResumeIn(10 * time.Minute)
		b.wantStarts(position)
		b.end(delivered, position)
		b.wantCircuit(gobreaker.StateClosed)
		b.wantStarts(position+1, position+2)
	})
}

func TestAnOpenBreakerOutlastsARestart(t *testing.T) {
	onFakeClock(t, subscriptions.Settings{}, func(b *bench) {
		b.fail(6, EndpointFailed)
		time.Sleep(10 * time.Second)
		b = newBench(b.t, b.sub.Settings, b.report().Health)
		b.publishMany(2)
		b.wantResumeIn(20 * time.Second)
		b.wantStarts(1)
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

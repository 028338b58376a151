package schedule

import (
	"time"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

const failuresToDisable = 20

// Policy is how a node treats failing endpoints.
type Policy struct {
	BreakerThreshold uint32
	BreakerCooldown  time.Duration
	DisableAfter     time.Duration
	Sockets          int // how many requests a node may have in flight; zero for no limit
}

// Verdict is what an attempt says about its endpoint.
type Verdict int

// The verdicts.
const (
	NoAttempt      Verdict = iota // no request was made, or it failed by a fault of our own
	Delivered                     // a 2xx
	EventFailed                   // the endpoint works, and has refused this event
	EndpointFailed                // it counts towards opening the breaker
)

// Outcome is what came of a request.
type Outcome struct {
	Verdict  Verdict
	Results  []*webhook.Result // a delivery that has none is sent again; the last one is of the reply
	Hold     time.Duration     // how long the whole subscription is to wait
	TimedOut bool              // halves the window
	TooLarge bool              // halves the batch
	Gone     bool              // disables the subscription
}

// learn updates the window, the hold and the breaker from the outcome of a request.
func (l *lane) learn(r *request, outcome Outcome, now webhook.Time) {
	if r.sub.Reset != l.sub.Reset {
		return // the reply is from an endpoint that has since been moved or resumed
	}
	if outcome.Hold > 0 {
		l.health.HeldUntil = max(l.health.HeldUntil, now.Add(outcome.Hold))
	}
	wasOpen := l.breaker.Open()
	l.breaker.record(r.permit, &r.flights[0].delivery, outcome.Verdict, now)
	if l.health.Breaker = l.breaker.Breaker; wasOpen || l.breaker.Open() {
		l.reread() // probes are chosen in another order
		l.window, l.resumeAt = 1, 0
	}

	switch outcome.Verdict {
	case NoAttempt:
	case Delivered:
		l.health.AddSuccess(now)
		l.window = min(l.window+1, l.sub.MaxInFlight)
		l.growBatch(now)
	default:
		l.countFailure(outcome, now)
	}
}

func (l *lane) countFailure(outcome Outcome, now webhook.Time) {
	result := outcome.Results[len(outcome.Results)-1] // a delivery can use up its retries only in a request of its own
	attempt := result.Attempts[len(result.Attempts)-1]
	l.health.AddFailure(webhook.Failure{Position: result.Delivery.Position, At: now, StatusCode: attempt.StatusCode, Error: attempt.Error})
	result.CatchUp = result.Reason == webhook.ReasonRetriesExhausted && l.owesCatchUp(&result.Delivery)
	if outcome.TooLarge {
		l.batchSize, l.resized = min(l.batchSize, attempt.Batch/2), now
	}
	if outcome.TimedOut {
		l.window = max(1, l.window/2)
	}
	switch {
	case outcome.Gone:
		l.disable = webhook.DisabledGone
	case l.disable == "" && l.health.Failures >= failuresToDisable && now.Sub(l.health.FailingSince) >= l.policy.DisableAfter:
		l.disable = webhook.DisabledFailing
	}
}

// owesCatchUp judges a delivery whose last attempt has just failed. If another has
// succeeded since the attempt before that, the fault is more likely the event's.
func (l *lane) owesCatchUp(d *webhook.Delivery) bool {
	if !l.sub.CatchUp || d.CatchUp == webhook.CaughtUp {
		return false
	}
	attempts, _ := d.Attempts.All() // a damaged log counts as none
	if d.Round == 0 || len(attempts) == 0 {
		return true
	}
	previous := attempts[len(attempts)-1]
	return l.health.HealthySince < webhook.TimeOf(previous.StartedAt.Add(previous.Duration))
}

func (l *lane) report() store.Report {
	return store.Report{Health: l.health, Reset: l.sub.Reset, Disable: l.disable}
}

package schedule

import (
	"errors"
	"time"

	"github.com/sony/gobreaker/v2"

	"github.com/pombo/pombo/internal/webhook"
)

const longestCooldown = 10 * time.Minute

// What gobreaker is told of an attempt that did not succeed.
var (
	errEndpoint = errors.New("the endpoint is failing")
	errExcluded = errors.New("this says nothing about the endpoint")

	verdictErrors = [...]error{NoAttempt: errExcluded, Delivered: nil, EventFailed: errExcluded, EndpointFailed: errEndpoint}
)

// A breaker is a subscription's gobreaker, with the state that is saved for it.
// gobreaker has a fixed timeout and no reset, so it is replaced to change either.
type breaker struct {
	webhook.Breaker
	policy  *Policy
	circuit *gobreaker.TwoStepCircuitBreaker[struct{}]
	probing bool
}

// A permit is the breaker's permission to make one request.
type permit struct {
	report  func(error) // nil for a probe that goes before the cooldown has ended
	probe   bool
	started webhook.Time
}

func newBreaker(policy *Policy, saved webhook.Breaker, now webhook.Time) *breaker {
	b := &breaker{Breaker: saved, policy: policy}
	if saved.Open() {
		b.replaceCircuit(1, 1, saved.ProbeAt.Sub(now))
	} else {
		b.replaceCircuit(policy.BreakerThreshold, min(saved.Failures, policy.BreakerThreshold-1), policy.BreakerCooldown)
	}
	return b
}

// replaceCircuit makes a gobreaker that has seen some failures in a row already.
func (b *breaker) replaceCircuit(threshold, failures uint32, cooldown time.Duration) {
	b.circuit = gobreaker.NewTwoStepCircuitBreaker[struct{}](gobreaker.Settings{
		Timeout:     max(cooldown, time.Nanosecond), // zero would mean a minute
		ReadyToTrip: func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= threshold },
		IsExcluded:  func(err error) bool { return errors.Is(err, errExcluded) },
	})
	for range failures {
		if report, err := b.circuit.Allow(); err == nil {
			report(errEndpoint)
		}
	}
}

// allow asks gobreaker whether a delivery may be sent. Two kinds may probe although
// it refuses: a replay, which someone is waiting for, and a new delivery, so that
// events which always fail do not hold up the good ones after them.
func (b *breaker) allow(d *webhook.Delivery, now webhook.Time) (p permit, allowed bool) {
	if b.probing {
		return p, false
	}
	report, refusal := b.circuit.Allow()
	if early := b.ProbeTime(d) < b.ProbeAt && b.ProbeTime(d) <= now; refusal != nil && !early {
		return p, false
	}
	b.probing = b.Open()
	return permit{report: report, probe: b.probing, started: now}, true
}

// nextLook returns when to choose a probe again, after d was refused. That is within
// one cooldown, so that a new delivery is found in time even if its task was lost.
func (b *breaker) nextLook(d *webhook.Delivery, now webhook.Time) webhook.Time {
	return min(max(b.ProbeTime(d), now), now.Add(b.policy.BreakerCooldown)).Add(time.Millisecond)
}

// record takes what came of a request that allow permitted.
func (b *breaker) record(p permit, d *webhook.Delivery, verdict Verdict, now webhook.Time) {
	if p.report != nil {
		p.report(verdictErrors[verdict])
	}
	if p.probe {
		b.probing = false
	}
	switch {
	case verdict == NoAttempt:
	case b.Open() && verdict == Delivered:
		*b = *newBreaker(b.policy, webhook.Breaker{}, now)
	case b.Open() && p.probe:
		b.backOff(p, d, now)
	case b.Open():
	case b.circuit.State() == gobreaker.StateClosed:
		b.Failures = b.circuit.Counts().ConsecutiveFailures
	default:
		cooldown := b.policy.BreakerCooldown
		b.Breaker = webhook.Breaker{OpenedAt: now, ProbeAt: now.Add(cooldown), Cooldown: cooldown}
	}
}

// backOff sets the time of the next probe after one has failed. The wait doubles only while nothing is new.
func (b *breaker) backOff(p permit, d *webhook.Delivery, now webhook.Time) {
	first := b.policy.BreakerCooldown
	switch {
	case b.IsNew(d.Stage, d.Due):
		b.NewAfter, b.OldestNext, b.Cooldown = d.Due, true, first
		b.NewProbeAt, b.ProbeAt = p.started.Add(first), p.started.Add(first)
	case b.ProbeAt <= now:
		b.OldestNext, b.Cooldown = !b.OldestNext, min(2*b.Cooldown, max(first, longestCooldown))
		b.NewProbeAt, b.ProbeAt = p.started.Add(first), now.Add(b.Cooldown)
	}
	b.replaceCircuit(1, 1, b.ProbeAt.Sub(now))
}

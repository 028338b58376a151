package webhook

import (
	"cmp"
	"time"
)

// Health is what the scheduler has learned about an endpoint. It is saved so that
// it outlasts a restart, and so that every node can show it.
type Health struct {
	HeldUntil    Time    `json:"held_until,omitzero"`    // from Retry-After, or after a fault of our own
	FailingSince Time    `json:"failing_since,omitzero"` // no attempt has succeeded since
	Failures     int     `json:"failures,omitzero"`      // attempts since then
	Breaker      Breaker `json:"breaker,omitzero"`
	LastPacedAt  Time    `json:"last_paced_at,omitzero"` // the last attempt under a rate limit of less than one a second

	HealthySince Time    `json:"healthy_since,omitzero"` // the first success after LastFailure, or the first of all
	LastFailure  Failure `json:"last_failure,omitzero"`
}

// Failure is an attempt that did not succeed.
type Failure struct {
	Position   Position `json:"position"` // of its delivery
	At         Time     `json:"at"`
	StatusCode int      `json:"status_code,omitzero"`
	Error      string   `json:"error,omitzero"`
}

// Breaker is the saved state of a circuit breaker.
type Breaker struct {
	Failures uint32        `json:"failures,omitzero"` // in a row, while it is closed
	OpenedAt Time          `json:"opened_at,omitzero"`
	ProbeAt  Time          `json:"probe_at,omitzero"`
	Cooldown time.Duration `json:"cooldown,omitzero"`

	// An untried delivery that fell due after NewAfter is new, and may probe from NewProbeAt on.
	NewAfter   Time `json:"new_after,omitzero"`
	NewProbeAt Time `json:"new_probe_at,omitzero"`
	OldestNext bool `json:"oldest_next,omitzero"` // while nothing is new, the oldest and the newest take turns
}

// Open reports whether the breaker holds deliveries back.
func (b Breaker) Open() bool { return b.OpenedAt != 0 }

// IsNew reports whether a delivery is untried, and newer than any that has probed.
func (b Breaker) IsNew(stage Stage, due Time) bool { return stage != Retrying && due > b.NewAfter }

// ProbeTime returns when an open breaker would let a delivery probe.
func (b Breaker) ProbeTime(d *Delivery) Time {
	switch {
	case d.IsReplay():
		return 0
	case b.IsNew(d.Stage, d.Due):
		return min(b.ProbeAt, b.NewProbeAt)
	}
	return b.ProbeAt
}

// LatestFailed reports whether the latest attempt failed.
func (h Health) LatestFailed() bool { return h.LastFailure.At > h.HealthySince }

// AddSuccess ends a run of failures. It leaves the breaker to the scheduler.
func (h *Health) AddSuccess(now Time) {
	if h.Failures, h.FailingSince = 0, 0; h.HealthySince <= h.LastFailure.At {
		h.HealthySince = max(now, h.LastFailure.At+1)
	}
}

// AddFailure starts a run of failures, or adds to one.
func (h *Health) AddFailure(failure Failure) {
	if h.Failures++; h.FailingSince == 0 {
		h.FailingSince = failure.At
	}
	failure.At = max(failure.At, h.HealthySince+1)
	h.LastFailure = failure
}

// Cleared returns the health without its breaker, its hold and its run of
// failures. It keeps the record of the latest attempts.
func (h Health) Cleared() Health {
	return Health{LastPacedAt: h.LastPacedAt, HealthySince: h.HealthySince, LastFailure: h.LastFailure}
}

// HealthState is a subscription's condition in one word.
type HealthState string

// The states.
const (
	StateNew      HealthState = "new"
	StateHealthy  HealthState = "healthy"
	StateFailing  HealthState = "failing"
	StateHeld     HealthState = "held"
	StatePaused   HealthState = "paused"
	StateDisabled HealthState = "disabled"
)

// HealthState returns the subscription's condition at a moment.
func (s *Subscription) HealthState(now Time) HealthState {
	switch {
	case s.Status == Disabled:
		return StateDisabled
	case s.Status == Paused:
		return StatePaused
	case s.Health.Breaker.Open() || s.Health.HeldUntil > now:
		return StateHeld
	case s.Health.LatestFailed():
		return StateFailing
	case s.Health.HealthySince == 0:
		return StateNew
	}
	return StateHealthy
}

// UnhealthySince returns when the subscription was disabled or began to fail, or zero if it is neither.
func (s *Subscription) UnhealthySince() Time {
	switch {
	case s.Status == Disabled:
		return s.StatusSince
	case s.Status != Active || !s.Health.LatestFailed() && !s.Health.Breaker.Open():
		return 0
	}
	return cmp.Or(s.Health.FailingSince, s.Health.Breaker.OpenedAt, s.Health.LastFailure.At)
}

package client

import "time"

// Health is how a subscription is doing.
type Health struct {
	State           HealthState `json:"state"`
	LastFailure     Failure     `json:"last_failure,omitzero"`
	Breaker         Breaker     `json:"breaker"`
	HeldUntil       time.Time   `json:"held_until,omitzero"`
	Pending         int         `json:"pending"`
	InFlight        int         `json:"in_flight"`
	FailingSince    time.Time   `json:"failing_since,omitzero"`
	FilterErrors    int         `json:"filter_errors"` // events that the filter could not evaluate
	LastFilterError string      `json:"last_filter_error,omitzero"`
}

// HealthState is a subscription's condition in one word.
type HealthState string

// The states of health.
const (
	HealthNew      HealthState = "new" // no attempt yet
	HealthHealthy  HealthState = "healthy"
	HealthFailing  HealthState = "failing" // its latest attempt failed
	HealthHeld     HealthState = "held"    // by its breaker, or by Retry-After
	HealthPaused   HealthState = "paused"
	HealthDisabled HealthState = "disabled"
)

// Failure is a subscription's latest attempt that did not succeed.
type Failure struct {
	DeliveryID string    `json:"delivery_id"`
	At         time.Time `json:"at"`
	StatusCode int       `json:"status_code,omitzero"` // zero if no reply came
	Error      string    `json:"error,omitzero"`
}

// Breaker is whether a subscription's deliveries flow.
type Breaker string

// A breaker's states.
const (
	BreakerClosed   Breaker = "closed"
	BreakerOpen     Breaker = "open"
	BreakerHalfOpen Breaker = "half_open" // one delivery may probe
)

package history

import (
	"strings"
	"time"

	"github.com/pombo/pombo/internal/store"
)

// Delivery is a delivery as callers see it.
type Delivery struct {
	ID             string       `json:"id"`
	EventID        string       `json:"event_id"`
	EventType      string       `json:"event_type"`
	SubscriptionID string       `json:"subscription_id"`
	Status         store.Status `json:"status"`
	Reason         *Reason      `json:"reason"` // nil once it has succeeded
	Explanation    string       `json:"explanation,omitzero"`
	AttemptCount   int          `json:"attempt_count"`
	NextAttemptAt  *time.Time   `json:"next_attempt_at"`
	AcceptedAt     time.Time    `json:"accepted_at"`
	LastStatusCode int          `json:"last_status_code,omitzero"`
	Attempts       []Attempt    `json:"attempts,omitzero"` // nil in lists
}

// Attempt is an attempt as callers see it.
type Attempt struct {
	Number       int       `json:"number"`
	StartedAt    time.Time `json:"started_at"`
	DurationMS   int64     `json:"duration_ms"`
	StatusCode   *int      `json:"status_code"`
	Error        *string   `json:"error"`
	Location     *string   `json:"location"`
	ResponseBody *string   `json:"response_body"`
}

// AttemptOf returns an attempt as callers see it.
func AttemptOf(number int, a store.Attempt) Attempt {
	return Attempt{
		Number: number, StartedAt: a.StartedAt.UTC().Truncate(time.Millisecond), DurationMS: a.Duration.Milliseconds(),
		StatusCode: orNil(a.StatusCode), Error: orNil(a.Error), Location: orNil(a.Location),
		ResponseBody: orNil(strings.ToValidUTF8(a.ResponseBody, "?")), // one byte, so that it stays within 4 KiB
	}
}

func orNil[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

func deliveryOf(tenant *store.Tenant, event *store.Event, d *store.Delivery, withAttempts bool) (Delivery, error) {
	journal, err := d.Journal()
	view := Delivery{
		ID: store.DeliveryKey{Position: event.Position, Lane: d.Lane}.ID(), EventID: event.ID(), EventType: event.Type,
		SubscriptionID: d.Subscription, Status: d.Status, AttemptCount: len(journal.Attempts), AcceptedAt: event.Position.Time(),
	}
	if withAttempts {
		view.Attempts = []Attempt{}
	}
	for i, attempt := range journal.Attempts {
		view.LastStatusCode = attempt.StatusCode
		if withAttempts {
			view.Attempts = append(view.Attempts, AttemptOf(i+1, attempt))
		}
	}

	reason := Reason(journal.Ending)
	switch d.Status {
	case store.StatusSucceeded:
		return view, err
	case store.StatusPending:
		var next time.Time
		reason, next = whyWaiting(d, journal.Round, tenant.Lane(d.Lane), tenant.Now.Time())
		view.NextAttemptAt = orNil(next)
	}
	view.Reason, view.Explanation = &reason, explanations[reason]
	return view, err
}

package history

import (
	"context"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

// Delivery is a delivery as callers see it.
type Delivery struct {
	ID             string          `json:"id"`
	EventID        string          `json:"event_id"`
	EventType      string          `json:"event_type"`
	SubscriptionID string          `json:"subscription_id"`
	Status         webhook.Status  `json:"status"`
	Reason         *webhook.Reason `json:"reason"` // nil once it has succeeded
	Explanation    string          `json:"explanation,omitzero"`
	AttemptCount   int             `json:"attempt_count"`
	NextAttemptAt  *time.Time      `json:"next_attempt_at"`
	AcceptedAt     time.Time       `json:"accepted_at"`
	LastStatusCode int             `json:"last_status_code,omitzero"`
	Attempts       []Attempt       `json:"attempts,omitzero"` // nil in lists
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
func AttemptOf(number int, a webhook.Attempt) Attempt {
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

// A scene is what a tenant's deliveries are shown against.
type scene struct {
	settings *subscriptions.Set
	states   map[int]webhook.Subscription // by number, and of the same moment as the deliveries
	flights  map[webhook.DeliveryKey]store.Flight
}

func (h *History) sceneOf(ctx context.Context, tenant *webhook.Tenant, states []webhook.Subscription) (s scene, err error) {
	s.states = make(map[int]webhook.Subscription, len(states))
	for _, state := range states {
		s.states[state.Number] = state
	}
	if s.flights, err = h.store.Flights(ctx, tenant.ID); err == nil {
		s.settings, err = h.subscriptions.Reload(ctx, tenant.Name)
	}
	return s, err
}

func (s scene) viewOf(d *webhook.Delivery, event *webhook.Event, now webhook.Time) (Delivery, error) {
	view := Delivery{
		ID: d.ID(), EventID: event.ID(), EventType: event.Type, SubscriptionID: s.states[d.Number].ID,
		Status: d.Status, AttemptCount: d.AttemptCount, AcceptedAt: d.Position.UTC(), Attempts: []Attempt{},
	}
	attempts, err := d.Attempts.All()
	for i, attempt := range attempts {
		view.LastStatusCode, view.Attempts = attempt.StatusCode, append(view.Attempts, AttemptOf(i+1, attempt))
	}

	reason := d.Reason
	if _, inFlight := s.flights[d.DeliveryKey]; d.Status == webhook.Pending && inFlight {
		reason = webhook.ReasonSending
	} else if d.Status == webhook.Pending {
		var next webhook.Time
		reason, next = whyWaiting(d, s.states[d.Number], s.settings.ByNumber(d.Number), now)
		view.NextAttemptAt = next.Shown()
	}
	view.Reason, view.Explanation = orNil(reason), explanations[reason]
	return view, err
}

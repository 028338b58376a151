package history

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

// Delivery is a delivery as callers see it.
type Delivery struct {
	ID             string          `json:"id"`
	Tenant         string          `json:"tenant"`
	EventID        string          `json:"event_id"`
	EventType      string          `json:"event_type"`
	SubscriptionID string          `json:"subscription_id"`
	Status         webhook.Status  `json:"status"`
	Reason         *webhook.Reason `json:"reason"` // nil once it has succeeded
	Explanation    string          `json:"explanation,omitzero"`
	Error          string          `json:"error,omitzero"` // of its filter or its transform
	AttemptCount   int             `json:"attempt_count"`
	NextAttemptAt  *time.Time      `json:"next_attempt_at"`
	AcceptedAt     time.Time       `json:"accepted_at"`
	LastStatusCode int             `json:"last_status_code,omitzero"`
	Attempts       []Attempt       `json:"attempts,omitzero"` // nil in lists
	// Body is what its last attempt sent or, in a batch, this event's part of
	// that. It is nil in lists, and once the event is erased.
	Body *string `json:"body,omitzero"`

	attempts []webhook.Attempt
}

// Request is what pombo sends, as callers see it.
type Request struct {
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}

// Attempt is an attempt as callers see it.
type Attempt struct {
	Number       int       `json:"number"`
	URL          *string   `json:"url"` // nil for one from format 1
	BatchSize    int       `json:"batch_size,omitzero"`
	StartedAt    time.Time `json:"started_at"`
	DurationMS   int64     `json:"duration_ms"`
	StatusCode   *int      `json:"status_code"`
	Error        *string   `json:"error"`
	Location     *string   `json:"location"`
	ResponseBody *string   `json:"response_body"`
	Request      *Request  `json:"request,omitzero"` // of a test
}

// AttemptOf returns an attempt as callers see it.
func AttemptOf(number int, a webhook.Attempt, format *subscriptions.Format) Attempt {
	return Attempt{
		URL: orNil(cmp.Or(format, &subscriptions.Format{}).URL), BatchSize: a.Batch,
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

// A scene is what is needed to describe some deliveries.
type scene struct {
	states map[webhook.SubscriptionKey]webhook.Subscription // of the same moment as the deliveries

	// These are for the pending ones.
	settings map[webhook.SubscriptionKey]*subscriptions.Subscription
	flights  map[webhook.DeliveryKey]store.Flight
}

func (h *History) sceneOf(ctx context.Context, deliveries []webhook.Delivery, states map[webhook.SubscriptionKey]webhook.Subscription) (s scene, err error) {
	s.states = states
	var waiting []webhook.SubscriptionKey
	first, last := webhook.TenantID(math.MaxInt64), webhook.TenantID(0)
	for _, d := range deliveries {
		if d.Status == webhook.Pending && !slices.Contains(waiting, d.SubscriptionKey) {
			waiting, first, last = append(waiting, d.SubscriptionKey), min(first, d.TenantID), max(last, d.TenantID)
		}
	}
	if len(waiting) == 0 {
		return s, nil
	}
	if s.flights, err = h.store.FlightsBetween(ctx, first, last); err == nil {
		s.settings, err = h.subscriptions.ByKey(ctx, waiting)
	}
	return s, err
}

func (s scene) viewOf(d *webhook.Delivery, event *webhook.Event, now webhook.Time) (Delivery, error) {
	view := Delivery{
		ID: d.ID(), EventID: event.ID(), EventType: event.Type, SubscriptionID: s.states[d.SubscriptionKey].ID,
		Status: d.Status, AttemptCount: d.AttemptCount, AcceptedAt: d.Position.UTC(), Tenant: event.Tenant, Error: strings.ToValidUTF8(d.Error, "?"),
	}
	var err error
	if view.attempts, err = d.Attempts.All(); len(view.attempts) > 0 {
		view.LastStatusCode = view.attempts[len(view.attempts)-1].StatusCode
	}

	reason := d.Reason
	if _, inFlight := s.flights[d.DeliveryKey]; d.Status == webhook.Pending && inFlight {
		reason = webhook.ReasonSending
	} else if d.Status == webhook.Pending {
		var next webhook.Time
		reason, next = whyWaiting(d, s.states[d.SubscriptionKey], s.settings[d.SubscriptionKey], now)
		view.NextAttemptAt = next.Shown()
	}
	view.Reason, view.Explanation = orNil(reason), explanations[reason]
	if view.LastStatusCode/100 == 3 && d.Status != webhook.Succeeded {
		view.Explanation += " " + redirectAdvice
	}
	return view, err
}

package client

import (
	"context"
	"iter"
	"net/http"
	"time"
)

// DeliveryStatus is how far a delivery has come.
type DeliveryStatus string

// A delivery's statuses.
const (
	Pending   DeliveryStatus = "pending"
	Succeeded DeliveryStatus = "succeeded"
	Failed    DeliveryStatus = "failed"
	Canceled  DeliveryStatus = "canceled"
)

// Delivery is one event for one subscription.
type Delivery struct {
	ID             string         `json:"id"`
	Tenant         string         `json:"tenant"`
	EventID        string         `json:"event_id"`
	EventType      string         `json:"event_type"`
	SubscriptionID string         `json:"subscription_id"`
	Status         DeliveryStatus `json:"status"`
	Reason         string         `json:"reason,omitzero"`      // why it waits, failed or was canceled
	Explanation    string         `json:"explanation,omitzero"` // the reason in plain words
	Error          string         `json:"error,omitzero"`       // why its filter or its transform failed
	AttemptCount   int            `json:"attempt_count"`
	NextAttemptAt  time.Time      `json:"next_attempt_at,omitzero"`
	AcceptedAt     time.Time      `json:"accepted_at"`
	LastStatusCode int            `json:"last_status_code,omitzero"`
	Attempts       []Attempt      `json:"attempts,omitzero"` // nil in lists
	Body           string         `json:"body,omitzero"`     // what its last attempt sent (in a batch, this event's part); empty in lists
}

// Attempt is one HTTP request of a delivery.
type Attempt struct {
	Number       int          `json:"number"`
	URL          string       `json:"url,omitzero"`
	BatchSize    int          `json:"batch_size,omitzero"` // how many events shared the request
	StartedAt    time.Time    `json:"started_at"`
	DurationMS   int64        `json:"duration_ms"`
	StatusCode   int          `json:"status_code,omitzero"`   // zero if no reply came
	Error        string       `json:"error,omitzero"`         // why no reply came
	Location     string       `json:"location,omitzero"`      // of a redirect, which is never followed
	ResponseBody string       `json:"response_body,omitzero"` // the first 4 KiB, of failures and tests
	Request      *SentRequest `json:"request,omitzero"`       // only from SendTest
}

// Succeeded reports whether the endpoint answered 2xx. It does not know a subscription's SuccessStatuses.
func (a Attempt) Succeeded() bool { return a.StatusCode/100 == 2 }

// DeliveryFilter selects deliveries. Its zero value selects all.
type DeliveryFilter struct {
	Status         DeliveryStatus
	SubscriptionID string
	EventID        string
	Since, Until   time.Time // of the event's acceptance; Since is inclusive and Until is not
	PageSize       int       // how many each call fetches; 50 when zero, 250 at most

	EventType, Tag, OrderingKey string // of the event
}

// Deliveries lists the tenant's deliveries, newest first.
func (t Tenant) Deliveries(ctx context.Context, filter DeliveryFilter) iter.Seq2[Delivery, error] {
	return list[Delivery](ctx, t.client, t.path.join("deliveries"), query{
		"status": string(filter.Status), "subscription_id": filter.SubscriptionID, "event_id": filter.EventID,
		"event_type": filter.EventType, "tag": filter.Tag, "ordering_key": filter.OrderingKey,
		"since": timeParameter(filter.Since), "until": timeParameter(filter.Until), "limit": countParameter(filter.PageSize),
	})
}

// Delivery returns one delivery with its attempts.
func (t Tenant) Delivery(ctx context.Context, id string) (Delivery, error) {
	return call[Delivery](ctx, t.client, get(t.path.join("deliveries", id), nil))
}

// ReplayDelivery sends a delivery now, whatever its status, and starts its schedule again.
func (t Tenant) ReplayDelivery(ctx context.Context, id string) (Delivery, error) {
	return call[Delivery](ctx, t.client, change(http.MethodPost, t.path.join("deliveries", id, "replay"), nil))
}

// CancelDelivery cancels a pending delivery. It fails with [ErrConflict] if that has succeeded or failed.
func (t Tenant) CancelDelivery(ctx context.Context, id string) (Delivery, error) {
	return call[Delivery](ctx, t.client, change(http.MethodPost, t.path.join("deliveries", id, "cancel"), nil).safeToRepeat())
}

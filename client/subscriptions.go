package client

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"time"
)

// Body is what a subscription gets as a request's body.
type Body string

// The kinds of body.
const (
	BodyEnvelope Body = "envelope"
	BodyRaw      Body = "raw" // the event's data alone
)

// SubscriptionStatus is whether a subscription gets events.
type SubscriptionStatus string

// A subscription's statuses.
const (
	Active   SubscriptionStatus = "active"
	Paused   SubscriptionStatus = "paused"   // deliveries are created and wait
	Disabled SubscriptionStatus = "disabled" // no deliveries are created
)

// Breaker is whether a subscription's deliveries flow.
type Breaker string

// A breaker's states.
const (
	BreakerClosed   Breaker = "closed"
	BreakerOpen     Breaker = "open"
	BreakerHalfOpen Breaker = "half_open" // one delivery may probe
)

// Subscription is a tenant's URL, with the events that it wants.
type Subscription struct {
	ID             string             `json:"id"`
	Tenant         string             `json:"tenant"`
	URL            string             `json:"url"`
	Description    string             `json:"description"`
	Metadata       map[string]string  `json:"metadata"`
	Body           Body               `json:"body"`
	EventTypes     []string           `json:"event_types"`
	Filter         string             `json:"filter"`
	HeaderNames    []string           `json:"header_names"` // their values are never shown
	Ordered        bool               `json:"ordered"`
	MaxInFlight    int                `json:"max_in_flight"`
	RateLimit      float64            `json:"rate_limit,omitzero"`
	Timeout        Duration           `json:"timeout"`
	RetrySchedule  []Duration         `json:"retry_schedule"`
	RetryStatuses  []int              `json:"retry_statuses"`
	Status         SubscriptionStatus `json:"status"`
	DisabledReason string             `json:"disabled_reason,omitzero"`
	Health         Health             `json:"health"`
	CreatedAt      time.Time          `json:"created_at"`
	UpdatedAt      time.Time          `json:"updated_at"`

	Secret         string `json:"secret,omitzero"`          // only from Subscribe
	StandardSecret string `json:"standard_secret,omitzero"` // only from Subscribe
	ReplayID       string `json:"replay_id,omitzero"`       // only from ResumeAndReplay
}

// Health is how a subscription is doing.
type Health struct {
	Breaker         Breaker   `json:"breaker"`
	HeldUntil       time.Time `json:"held_until,omitzero"`
	Pending         int       `json:"pending"`
	InFlight        int       `json:"in_flight"`
	FailingSince    time.Time `json:"failing_since,omitzero"`
	FilterErrors    int       `json:"filter_errors"` // events that the filter could not evaluate
	LastFilterError string    `json:"last_filter_error,omitzero"`
}

// NewSubscription is a subscription to create. Only URL is required.
type NewSubscription struct {
	URL           string            `json:"url"`
	ID            string            `json:"id,omitzero"`     // with one of your own, the call is safe to repeat
	Secret        string            `json:"secret,omitzero"` // generated when empty
	Paused        bool              `json:"paused,omitzero"`
	Description   string            `json:"description,omitzero"`
	Metadata      map[string]string `json:"metadata,omitzero"`
	Body          Body              `json:"body,omitzero"`
	EventTypes    []string          `json:"event_types,omitzero"` // names, or prefixes such as "invoice.*"; none means all
	Filter        string            `json:"filter,omitzero"`      // CEL over type and data
	Headers       map[string]string `json:"headers,omitzero"`
	Ordered       bool              `json:"ordered,omitzero"`
	MaxInFlight   int               `json:"max_in_flight,omitzero"`
	RateLimit     float64           `json:"rate_limit,omitzero"` // attempts a second
	Timeout       Duration          `json:"timeout,omitzero"`
	RetrySchedule []Duration        `json:"retry_schedule,omitzero"` // nil is the default; empty is no retries
	RetryStatuses []int             `json:"retry_statuses,omitzero"` // 4xx statuses to retry too
}

// SubscriptionChange is an edit. A nil field stays as it is, and one that points to its type's
// zero value returns to its default.
type SubscriptionChange struct {
	URL           *string            `json:"url,omitzero"` // another origin needs Headers given again
	Paused        *bool              `json:"paused,omitzero"`
	Description   *string            `json:"description,omitzero"`
	Metadata      *map[string]string `json:"metadata,omitzero"`
	Body          *Body              `json:"body,omitzero"`
	EventTypes    *[]string          `json:"event_types,omitzero"`
	Filter        *string            `json:"filter,omitzero"`
	Headers       *map[string]string `json:"headers,omitzero"`
	Ordered       *bool              `json:"ordered,omitzero"`
	MaxInFlight   *int               `json:"-"`
	RateLimit     *float64           `json:"rate_limit,omitzero"`
	Timeout       *Duration          `json:"-"`
	RetrySchedule *[]Duration        `json:"retry_schedule,omitzero"`
	RetryStatuses *[]int             `json:"retry_statuses,omitzero"`
}

// MarshalJSON implements json.Marshaler. The API refuses a zero limit, and takes null for the default.
func (c SubscriptionChange) MarshalJSON() ([]byte, error) {
	type fields SubscriptionChange
	return json.Marshal(struct {
		fields
		MaxInFlight **int      `json:"max_in_flight,omitzero"`
		Timeout     **Duration `json:"timeout,omitzero"`
	}{fields(c), nullIfZero(c.MaxInFlight), nullIfZero(c.Timeout)})
}

func nullIfZero[T comparable](given *T) **T {
	switch {
	case given == nil:
		return nil
	case *given == *new(T):
		return new(*T)
	default:
		return &given
	}
}

func (t Tenant) subscription(id string) path { return t.path.join("subscriptions", id) }

// Subscribe creates a subscription, and returns it with its secret.
func (t Tenant) Subscribe(ctx context.Context, s NewSubscription) (Subscription, error) {
	r := change(http.MethodPost, t.path.join("subscriptions"), s)
	r.repeatable = s.ID != ""
	return call[Subscription](ctx, t.client, r)
}

// Subscriptions lists the tenant's subscriptions, newest first.
func (t Tenant) Subscriptions(ctx context.Context) iter.Seq2[Subscription, error] {
	return list[Subscription](ctx, t.client, t.path.join("subscriptions"), nil)
}

// Subscription returns one subscription.
func (t Tenant) Subscription(ctx context.Context, id string) (Subscription, error) {
	return call[Subscription](ctx, t.client, get(t.subscription(id), nil))
}

// UpdateSubscription edits a subscription. The change holds for waiting deliveries too.
func (t Tenant) UpdateSubscription(ctx context.Context, id string, edit SubscriptionChange) (Subscription, error) {
	return call[Subscription](ctx, t.client, change(http.MethodPatch, t.subscription(id), edit).safeToRepeat())
}

// DeleteSubscription deletes a subscription and cancels its pending deliveries.
func (t Tenant) DeleteSubscription(ctx context.Context, id string) error {
	return t.client.delete(ctx, t.subscription(id))
}

// Pause has a subscription's deliveries wait.
func (t Tenant) Pause(ctx context.Context, subscriptionID string) (Subscription, error) {
	return call[Subscription](ctx, t.client, change(http.MethodPost, t.subscription(subscriptionID).join("pause"), nil).safeToRepeat())
}

// Resume makes a paused or disabled subscription active, closes its breaker and lifts any hold.
func (t Tenant) Resume(ctx context.Context, subscriptionID string) (Subscription, error) {
	return t.ResumeAndReplay(ctx, subscriptionID, time.Time{})
}

// ResumeAndReplay resumes a subscription, and sends it what it has failed to get or missed since
// a time, ahead of new events. The result's ReplayID is for [Tenant.Replay].
func (t Tenant) ResumeAndReplay(ctx context.Context, subscriptionID string, since time.Time) (Subscription, error) {
	r := change(http.MethodPost, t.subscription(subscriptionID).join("resume"), struct {
		Since time.Time `json:"replay_since,omitzero"`
	}{since})
	r.repeatable = since.IsZero()
	return call[Subscription](ctx, t.client, r)
}

// SendTest sends a subscription a sample event now, once. eventType may be empty. What the
// endpoint made of it is in the attempt, and is no error.
func (t Tenant) SendTest(ctx context.Context, subscriptionID, eventType string) (Attempt, error) {
	return call[Attempt](ctx, t.client, change(http.MethodPost, t.subscription(subscriptionID).join("test"), struct {
		Type string `json:"type,omitzero"`
	}{eventType}))
}

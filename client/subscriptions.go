package client

import (
	"context"
	"iter"
	"net/http"
	"time"
)

// SubscriptionStatus is whether a subscription gets events.
type SubscriptionStatus string

// A subscription's statuses.
const (
	Active   SubscriptionStatus = "active"
	Paused   SubscriptionStatus = "paused"   // deliveries are created and wait
	Disabled SubscriptionStatus = "disabled" // no deliveries are created
)

func (t Tenant) subscription(id string) path { return t.path.join("subscriptions", id) }

// Subscribe creates a subscription, and returns it with its secret.
func (t Tenant) Subscribe(ctx context.Context, s NewSubscription) (Subscription, error) {
	r := change(http.MethodPost, t.path.join("subscriptions"), s)
	r.repeatable = s.ID != ""
	return call[Subscription](ctx, t.client, r)
}

// SubscriptionCheck says what [Tenant.Subscribe] would do.
type SubscriptionCheck struct {
	New   bool `json:"new"`   // false if the subscription exists with these settings
	Spare int  `json:"spare"` // how many more subscriptions the tenant may have
}

// CheckSubscription returns the error that [Tenant.Subscribe] would, and creates nothing.
func (t Tenant) CheckSubscription(ctx context.Context, s NewSubscription) (SubscriptionCheck, error) {
	r := change(http.MethodPost, t.path.join("subscriptions"), s).safeToRepeat()
	r.query = query{"dry_run": "true"}
	return call[SubscriptionCheck](ctx, t.client, r)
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

// SubscriptionWithETag returns one subscription with its version.
func (t Tenant) SubscriptionWithETag(ctx context.Context, id string) (Subscription, ETag, error) {
	return callWithETag[Subscription](ctx, t.client, get(t.subscription(id), nil))
}

// UpdateSubscriptionIfMatch edits a subscription unless it has changed since [Tenant.SubscriptionWithETag] read it.
func (t Tenant) UpdateSubscriptionIfMatch(ctx context.Context, id string, edit SubscriptionChange, etag ETag) (Subscription, error) {
	return call[Subscription](ctx, t.client, change(http.MethodPatch, t.subscription(id), edit).onlyIf(etag))
}

// DeleteSubscription deletes a subscription and cancels its pending deliveries.
func (t Tenant) DeleteSubscription(ctx context.Context, id string) error {
	return t.client.delete(ctx, t.subscription(id))
}

// Pause makes a subscription's deliveries wait until it is resumed.
func (t Tenant) Pause(ctx context.Context, subscriptionID string) (Subscription, error) {
	return call[Subscription](ctx, t.client, change(http.MethodPost, t.subscription(subscriptionID).join("pause"), nil).safeToRepeat())
}

// Resume makes a paused or disabled subscription active, closes its breaker, lifts any hold,
// and sends its scheduled retries now.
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

// SendTest sends a subscription a sample event now, once. eventType may be empty. The
// endpoint's reply is in the attempt, and a reply that is a failure is not an error.
func (t Tenant) SendTest(ctx context.Context, subscriptionID, eventType string) (Attempt, error) {
	return call[Attempt](ctx, t.client, change(http.MethodPost, t.subscription(subscriptionID).join("test"), struct {
		Type string `json:"type,omitzero"`
	}{eventType}))
}

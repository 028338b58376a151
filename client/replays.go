package client

import (
	"context"
	"iter"
	"net/http"
	"time"
)

// ReplayRange selects events to send again, by when they were accepted, fell due or failed.
type ReplayRange struct {
	Since            time.Time      `json:"since,omitzero"` // required; inclusive
	Until            time.Time      `json:"until,omitzero"` // exclusive; now when zero
	IncludeSucceeded bool           `json:"include_succeeded,omitzero"`
	Only             DeliveryStatus `json:"only,omitzero"` // Failed leaves out the events that have no delivery
}

// ReplayStatus is how far a replay has come.
type ReplayStatus string

// A replay's statuses.
const (
	ReplayRunning   ReplayStatus = "running"
	ReplayCompleted ReplayStatus = "completed" // all is queued, though not yet delivered
	ReplayStopped   ReplayStatus = "stopped"   // its subscription was disabled or deleted
)

// Replay is a background job that queues a range of events for one subscription.
type Replay struct {
	ID             string         `json:"id"`
	SubscriptionID string         `json:"subscription_id"`
	Status         ReplayStatus   `json:"status"`
	Scanned        int            `json:"scanned"`
	Queued         int            `json:"queued"`
	Tenant         string         `json:"tenant"`
	Since          time.Time      `json:"since,omitzero"`
	Until          time.Time      `json:"until,omitzero"`
	Only           DeliveryStatus `json:"only,omitzero"`

	// What has come of the deliveries that it queued. One that was canceled counts as failed.
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"`
	Pending   int `json:"pending"`
}

// StartReplay starts to queue every kept event in a range that a subscription wants and has
// not received: those that failed, and those that it missed while disabled or not yet created.
func (t Tenant) StartReplay(ctx context.Context, subscriptionID string, events ReplayRange) (Replay, error) {
	return call[Replay](ctx, t.client, change(http.MethodPost, t.subscription(subscriptionID).join("replay"), events))
}

// Replay returns a replay's progress.
func (t Tenant) Replay(ctx context.Context, id string) (Replay, error) {
	return call[Replay](ctx, t.client, get(t.path.join("replays", id), nil))
}

// Replays lists the tenant's replays, newest first.
func (t Tenant) Replays(ctx context.Context) iter.Seq2[Replay, error] {
	return list[Replay](ctx, t.client, t.path.join("replays"), nil)
}

// ReplayCount is what a replay would do.
type ReplayCount struct {
	Queued  int                   `json:"queued"`
	Skipped []SkippedSubscription `json:"skipped,omitzero"` // only over all tenants
}

// StartedReplays answers a replay over all tenants.
type StartedReplays struct {
	Replays []Replay              `json:"data"`
	Skipped []SkippedSubscription `json:"skipped"`
}

// SkippedSubscription could not take a replay, as when it is disabled.
type SkippedSubscription struct {
	Tenant         string `json:"tenant"`
	SubscriptionID string `json:"subscription_id"`
	Detail         string `json:"detail"` // why, and what to do
}

// CountReplay returns what [Tenant.StartReplay] would queue, and queues nothing.
func (t Tenant) CountReplay(ctx context.Context, subscriptionID string, events ReplayRange) (ReplayCount, error) {
	return call[ReplayCount](ctx, t.client, events.dryRun(t.subscription(subscriptionID).join("replay")))
}

// StartReplays starts a replay for each subscription of each tenant that has something to get.
func (c *Client) StartReplays(ctx context.Context, events ReplayRange) (StartedReplays, error) {
	return call[StartedReplays](ctx, c, change(http.MethodPost, v1.join("replays"), events))
}

// CountReplays returns what [Client.StartReplays] would queue, and queues nothing.
func (c *Client) CountReplays(ctx context.Context, events ReplayRange) (ReplayCount, error) {
	return call[ReplayCount](ctx, c, events.dryRun(v1.join("replays")))
}

func (r ReplayRange) dryRun(p path) request {
	return change(http.MethodPost, p, struct {
		ReplayRange
		DryRun bool `json:"dry_run"`
	}{r, true}).safeToRepeat()
}

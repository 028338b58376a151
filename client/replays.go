package client

import (
	"context"
	"net/http"
	"time"
)

// ReplayRange selects events to send again, by when they were accepted.
type ReplayRange struct {
	Since            time.Time `json:"since,omitzero"` // required; inclusive
	Until            time.Time `json:"until,omitzero"` // exclusive; now when zero
	IncludeSucceeded bool      `json:"include_succeeded,omitzero"`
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
	ID             string       `json:"id"`
	SubscriptionID string       `json:"subscription_id"`
	Status         ReplayStatus `json:"status"`
	Scanned        int          `json:"scanned"`
	Queued         int          `json:"queued"`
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

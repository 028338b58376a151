package client

import (
	"context"
	"iter"
	"time"
)

// StoredEvent is an event that was published, with its data byte for byte.
type StoredEvent struct {
	Event
	Tenant        string    `json:"tenant"`
	AcceptedAt    time.Time `json:"accepted_at"`
	Erased        bool      `json:"erased,omitzero"`        // its data is then null
	Subscriptions []Fate    `json:"subscriptions,omitzero"` // nil in lists
}

// Fate is what became of an event for one subscription.
type Fate struct {
	SubscriptionID string    `json:"subscription_id"`
	Delivery       *Delivery `json:"delivery"`
	Reason         string    `json:"reason,omitzero"` // why there is none: disabled, not_wanted or created_later
}

// EventFilter selects events. Its zero value selects all.
type EventFilter struct {
	Type         string
	Since, Until time.Time // of acceptance; Since is inclusive and Until is not
	PageSize     int       // how many each call fetches; 50 when zero, 250 at most
	Tag          string
}

// Events lists the tenant's events, newest first.
func (t Tenant) Events(ctx context.Context, filter EventFilter) iter.Seq2[StoredEvent, error] {
	return list[StoredEvent](ctx, t.client, t.path.join("events"), query{
		"type": filter.Type, "since": timeParameter(filter.Since), "until": timeParameter(filter.Until),
		"tag": filter.Tag, "limit": countParameter(filter.PageSize),
	})
}

// Event returns one event.
func (t Tenant) Event(ctx context.Context, id string) (StoredEvent, error) {
	return call[StoredEvent](ctx, t.client, get(t.path.join("events", id), nil))
}

// EraseEvent erases an event's data and cancels its pending deliveries. Its id stays taken.
func (t Tenant) EraseEvent(ctx context.Context, id string) error {
	return t.client.delete(ctx, t.path.join("events", id))
}

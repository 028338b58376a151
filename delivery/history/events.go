package history

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"maps"
	"slices"
	"time"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

// Event is an event as callers see it.
type Event struct {
	ID            string    `json:"id"`
	Tenant        string    `json:"tenant"`
	Type          string    `json:"type"`
	Timestamp     string    `json:"timestamp"`
	AcceptedAt    time.Time `json:"accepted_at"`
	OrderingKey   string    `json:"ordering_key,omitzero"`
	Tags          []string  `json:"tags,omitzero"`
	DeliverAt     time.Time `json:"deliver_at,omitzero"`
	Erased        bool      `json:"erased,omitzero"`
	Subscriptions []Fate    `json:"subscriptions,omitzero"` // nil in lists
	Data          []byte    `json:"-"`                      // as published; null once erased
}

// AppendJSON writes the event. Marshalling would reformat its data.
func (e Event) AppendJSON(out []byte) ([]byte, error) {
	object, err := json.Marshal(e, input.Payload)
	if err != nil {
		return nil, err
	}
	out = append(append(out, object[:len(object)-1]...), `,"data":`...)
	return append(append(out, e.Data...), '}'), nil
}

func eventOf(e *webhook.Event) (view Event, err error) {
	view = Event{
		ID: e.ID(), Tenant: e.Tenant, Type: e.Type, Timestamp: e.Timestamp(), AcceptedAt: e.Position.UTC(),
		OrderingKey: e.OrderingKey, Tags: e.Tags, Erased: e.Erased(), Data: []byte("null"),
	}
	if e.DeliverAt != 0 {
		view.DeliverAt = e.DeliverAt.UTC()
	}
	if !e.Erased() {
		_, view.Data, err = e.Body()
	}
	return view, err
}

// Event returns one event, with what became of it for each subscription.
func (h *History) Event(ctx context.Context, tenant, id string) (Event, error) {
	event, err := h.StoredEvent(ctx, tenant, id)
	if err != nil {
		return Event{}, err
	}
	view, err := eventOf(event)
	if err == nil {
		view.Subscriptions, err = h.fatesOf(ctx, event)
	}
	return view, err
}

// StoredEvent returns one event as it is stored, with its data.
func (h *History) StoredEvent(ctx context.Context, tenantName, id string) (*webhook.Event, error) {
	tenant, err := h.store.Tenant(ctx, tenantName)
	if err != nil {
		return nil, err
	}
	found, err := h.store.EventsByID(ctx, tenant, []string{id})
	if err != nil {
		return nil, err
	}
	_, whole, err := h.store.WithData(ctx, slices.Collect(maps.Values(found)))
	switch {
	case err != nil:
		return nil, err
	case len(whole) == 0, whole[0].IsScheduledAfter(cmp.Or(h.dueBy(ctx), webhook.Never)):
		return nil, problem.NotFound("tenant %s has no event %.140q; it may have expired", tenantName, id)
	}
	return whole[0], nil
}

// EventFilter selects events.
type EventFilter struct {
	Type string
	Tag  string
	Period
	input.Paging
}

// Events returns a page of a tenant's events, newest first.
func (h *History) Events(ctx context.Context, tenant string, filter EventFilter) (page input.Page[Event], err error) {
	size, err := filter.Size(input.MaxPage)
	if err == nil {
		err = checkType(filter.Type)
	}
	if err != nil {
		return page, err
	}
	from, before := filter.Positions()
	if filter.Cursor != "" {
		cursor, ok := webhook.ParseTime(filter.Cursor)
		if !ok {
			return page, input.ErrCursor
		}
		before = min(before, cursor)
	}

	state, err := h.store.Tenant(ctx, tenant)
	if err != nil {
		return page, err
	}
	events, err := h.store.Events(ctx, state, store.EventQuery{Type: filter.Type, Terms: termsOf(state, filter.Tag, ""), DueBy: h.dueBy(ctx), From: from, To: before - 1, Limit: size + 1})
	if err != nil {
		return page, err
	}
	return h.pageOf(ctx, events, size, func(e *webhook.Event) string { return e.Position.String() })
}

// pageOf loads the data of up to size events, or of fewer if they are large.
func (h *History) pageOf(ctx context.Context, events []*webhook.Event, size int, cursorOf func(*webhook.Event) string) (page input.Page[Event], err error) {
	covered, whole, err := h.store.WithData(ctx, events[:min(len(events), size)])
	page.Data = make([]Event, len(whole))
	for i := 0; i < len(whole) && err == nil; i++ {
		page.Data[i], err = eventOf(whole[i])
	}
	if covered < len(events) {
		page.NextCursor = new(cursorOf(events[covered-1]))
	}
	return page, err
}

func termsOf(tenant *webhook.Tenant, tag, orderingKey string) (terms []store.Term) {
	if orderingKey != "" {
		terms = append(terms, store.KeyTerm(tenant.ID, orderingKey))
	}
	if tag != "" {
		terms = append(terms, store.TagTerm(tag))
	}
	return terms
}

func checkType(filter string) error {
	if filter == "" {
		return nil
	}
	return input.EventType.Check("type", filter)
}

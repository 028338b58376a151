package history

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
)

// Event is an event as callers see it.
type Event struct {
	ID          string    `json:"id"`
	Tenant      string    `json:"tenant"`
	Type        string    `json:"type"`
	Timestamp   string    `json:"timestamp"`
	AcceptedAt  time.Time `json:"accepted_at"`
	OrderingKey string    `json:"ordering_key,omitzero"`
	DeliverAt   time.Time `json:"deliver_at,omitzero"`
	Erased      bool      `json:"erased,omitzero"`
	Data        []byte    `json:"-"` // as published; null once erased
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

func eventOf(e *store.Event) (view Event, err error) {
	view = Event{
		ID: e.ID(), Tenant: e.Tenant, Type: e.Type, Timestamp: e.Timestamp(), AcceptedAt: e.Position.Time(),
		OrderingKey: e.OrderingKey, Erased: e.Erased, Data: []byte("null"),
	}
	if e.DeliverAt != 0 {
		view.DeliverAt = e.DeliverAt.Time()
	}
	if !e.Erased {
		_, view.Data, err = e.Body()
	}
	return view, err
}

// Event returns one event.
func (h *History) Event(ctx context.Context, tenant, id string) (Event, error) {
	record, err := h.Record(ctx, tenant, id, store.Parts{Data: true})
	if err != nil {
		return Event{}, err
	}
	return eventOf(record.Event)
}

// Record returns the record of one event.
func (h *History) Record(ctx context.Context, tenant, id string, parts store.Parts) (*store.Record, error) {
	state, err := h.store.Tenant(ctx, tenant)
	if err != nil {
		return nil, err
	}
	records, err := h.Find(ctx, state, []string{id}, parts)
	if err != nil {
		return nil, err
	}
	if records[0] == nil {
		return nil, problem.NotFound("tenant %s has no event %.140q; it may have expired", tenant, id)
	}
	return records[0], nil
}

// EventFilter selects events.
type EventFilter struct {
	Type string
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
		var cursor store.Position
		if cursor.UnmarshalText([]byte(filter.Cursor)) != nil || cursor < 1 {
			return page, input.ErrCursor
		}
		before = min(before, cursor)
	}

	state, err := h.store.Tenant(ctx, tenant)
	if err != nil {
		return page, err
	}
	positions, err := h.Positions(ctx, state, store.EventQuery{Type: filter.Type, From: from, To: before - 1, Limit: size + 1})
	if err != nil {
		return page, err
	}
	records, err := h.Load(ctx, state, positions[:min(len(positions), size)], store.Parts{})
	if err != nil {
		return page, err
	}
	covered, records, err := h.Reload(ctx, state, records, store.Parts{Data: true})
	page.Data = make([]Event, len(records))
	for i := 0; i < len(records) && err == nil; i++ {
		page.Data[i], err = eventOf(records[i].Event)
	}
	if covered < len(positions) {
		page.NextCursor = new(positions[covered-1].String())
	}
	return page, err
}

func checkType(filter string) error {
	if filter == "" {
		return nil
	}
	return input.EventType.Check("type", filter)
}

package history

import (
	"context"
	"net/http"
	"slices"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
)

// Delivery returns one delivery with its attempts.
func (h *History) Delivery(ctx context.Context, tenant, id string) (Delivery, error) {
	state, record, d, err := h.DeliveryRecord(ctx, tenant, id)
	if err != nil {
		return Delivery{}, err
	}
	return deliveryOf(state, record.Event, d, true)
}

// DeliveryRecord returns a delivery as stored, with its tenant and its event's header.
func (h *History) DeliveryRecord(ctx context.Context, tenant, id string) (*store.Tenant, *store.Record, *store.Delivery, error) {
	state, err := h.store.TenantWithLanes(ctx, tenant)
	if err != nil {
		return nil, nil, nil, err
	}
	if key, ok := store.ParseDeliveryID(id); ok {
		records, err := h.Load(ctx, state, []store.Position{key.Position}, store.Parts{Deliveries: true, Lanes: []int{key.Lane}})
		if err != nil {
			return nil, nil, nil, err
		}
		if record := records[0]; record != nil && record.Delivery(key.Lane) != nil {
			return state, record, record.Delivery(key.Lane), nil
		}
	}
	return nil, nil, nil, problem.NotFound("tenant %s has no delivery %.140q; it may have expired", tenant, id)
}

// DeliveryFilter selects deliveries.
type DeliveryFilter struct {
	Status         store.Status
	SubscriptionID string
	EventID        string
	Period
	input.Paging
}

func (f DeliveryFilter) query(tenant *store.Tenant) (store.DeliveryQuery, error) {
	size, err := f.Size(input.MaxPage)
	from, before := f.Positions()
	q := store.DeliveryQuery{
		Tenant: tenant.Name, Status: f.Status, Subscription: f.SubscriptionID,
		From: max(from, tenant.Erased+1), Before: store.LastDelivery(before), Limit: size + 1,
	}
	for _, lane := range tenant.Lanes {
		if f.SubscriptionID == "" || f.SubscriptionID == lane.State.ID {
			q.Lanes = append(q.Lanes, lane.Number)
		}
	}
	if f.Status != "" && !slices.Contains(store.Statuses, f.Status) {
		return q, problem.Invalid("status: must be pending, succeeded, failed or canceled")
	}
	if f.Cursor != "" {
		cursor, ok := store.ParseDeliveryID(f.Cursor)
		if !ok {
			return q, input.ErrCursor
		}
		if cursor.Compare(q.Before) < 0 {
			q.Before = cursor
		}
	}
	return q, err
}

// Deliveries returns a page of a tenant's deliveries, newest first.
func (h *History) Deliveries(ctx context.Context, tenant string, filter DeliveryFilter) (page input.Page[Delivery], err error) {
	state, err := h.store.TenantWithLanes(ctx, tenant)
	if err != nil {
		return page, err
	}
	q, err := filter.query(state)
	if err != nil {
		return page, err
	}
	next := h.deliveryKeys
	if filter.EventID != "" {
		next = func(ctx context.Context, q store.DeliveryQuery) ([]store.DeliveryKey, error) {
			return h.keysOfEvent(ctx, q, filter.EventID)
		}
	}

	// An index only proposes: a delivery's status may have changed since.
	var views []Delivery
	for more := true; more && len(views) < q.Limit; {
		keys, err := next(ctx, q)
		if err != nil {
			return page, err
		}
		if views, err = h.appendDeliveries(ctx, views, state, q, keys); err != nil {
			return page, err
		}
		if more = len(keys) >= q.Limit; more {
			q.Before = keys[len(keys)-1]
		}
	}
	return input.Cut(views, q.Limit-1, func(d Delivery) string { return d.ID }), nil
}

func (h *History) keysOfEvent(ctx context.Context, q store.DeliveryQuery, id string) ([]store.DeliveryKey, error) {
	record, err := h.Record(ctx, q.Tenant, id, store.Parts{Deliveries: true})
	if problem.Is(err, http.StatusNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var keys []store.DeliveryKey
	for _, d := range record.Deliveries {
		if key := (store.DeliveryKey{Position: record.Event.Position, Lane: d.Lane}); key.Position >= q.From && key.Compare(q.Before) < 0 {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b store.DeliveryKey) int { return b.Compare(a) })
	return keys, nil
}

func (h *History) appendDeliveries(ctx context.Context, views []Delivery, tenant *store.Tenant, q store.DeliveryQuery, keys []store.DeliveryKey) ([]Delivery, error) {
	var positions []store.Position
	var lanes []int
	for _, key := range keys {
		positions, lanes = append(positions, key.Position), append(lanes, key.Lane)
	}
	positions = slices.Compact(positions)
	records, err := h.Load(ctx, tenant, positions, store.Parts{Deliveries: true, Lanes: lanes})
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		record := records[slices.Index(positions, key.Position)]
		if record == nil {
			continue
		}
		d := record.Delivery(key.Lane)
		if d == nil || q.Status != "" && d.Status != q.Status || q.Subscription != "" && d.Subscription != q.Subscription {
			continue
		}
		view, err := deliveryOf(tenant, record.Event, d, false)
		if err != nil {
			return nil, err
		}
		views = append(views, view)
	}
	return views, nil
}

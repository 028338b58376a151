package history

import (
	"context"
	"math"
	"slices"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

// Delivery returns one delivery with its attempts.
func (h *History) Delivery(ctx context.Context, tenantName, id string) (Delivery, error) {
	tenant, err := h.store.Tenant(ctx, tenantName)
	if err != nil {
		return Delivery{}, err
	}
	if key, ok := webhook.ParseDeliveryID(tenant.ID, id); ok {
		if views, err := h.viewsOf(ctx, tenant, []webhook.DeliveryKey{key}); err != nil {
			return Delivery{}, err
		} else if len(views) > 0 {
			return views[0], nil
		}
	}
	return Delivery{}, ErrNoDelivery(tenantName, id)
}

// ErrNoDelivery says that a tenant has no delivery with an id.
func ErrNoDelivery(tenant, id string) error {
	return problem.NotFound("tenant %s has no delivery %.140q; it may have expired", tenant, id)
}

// viewsOf returns those of the deliveries that are stored, in order.
func (h *History) viewsOf(ctx context.Context, tenant *webhook.Tenant, keys []webhook.DeliveryKey) (views []Delivery, err error) {
	deliveries, states, err := h.store.Deliveries(ctx, tenant.ID, keys)
	if err != nil || len(deliveries) == 0 {
		return nil, err
	}
	eventKeys := make([]webhook.EventKey, len(keys))
	for i, key := range keys {
		eventKeys[i] = key.Event()
	}
	events, err := h.store.EventsByKey(ctx, slices.Compact(eventKeys))
	if err != nil {
		return nil, err
	}
	scene, err := h.sceneOf(ctx, tenant, states)
	for i := 0; i < len(deliveries) && err == nil; i++ {
		if event := events[deliveries[i].Event()]; event != nil {
			var view Delivery
			view, err = scene.viewOf(&deliveries[i], event, h.store.Now())
			views = append(views, view)
		}
	}
	return views, err
}

// DeliveryFilter selects deliveries.
type DeliveryFilter struct {
	Status         webhook.Status
	SubscriptionID string
	EventID        string
	Period
	input.Paging
}

// Deliveries returns a page of a tenant's deliveries, newest first.
func (h *History) Deliveries(ctx context.Context, tenantName string, filter DeliveryFilter) (page input.Page[Delivery], err error) {
	tenant, all, err := h.store.TenantState(ctx, tenantName)
	if err != nil {
		return page, err
	}
	q, err := h.queryOf(ctx, tenant, all, filter)
	if err != nil {
		return page, err
	}
	keys, err := h.store.DeliveryKeys(ctx, q)
	if err != nil {
		return page, err
	}
	listed := input.Cut(keys, q.Limit-1, webhook.DeliveryKey.ID)
	views, err := h.viewsOf(ctx, tenant, listed.Data)
	page.NextCursor = listed.NextCursor
	for _, view := range views {
		if view.Attempts = nil; slices.Contains(q.Statuses, view.Status) { // it may have changed since it was listed
			page.Data = append(page.Data, view)
		}
	}
	return page, err
}

func (h *History) queryOf(ctx context.Context, tenant *webhook.Tenant, all []webhook.Subscription, f DeliveryFilter) (q store.DeliveryQuery, err error) {
	size, err := f.Size(input.MaxPage)
	if err != nil {
		return q, err
	}
	if q.Limit, q.Statuses = size+1, webhook.Statuses; f.Status != "" {
		if q.Statuses = []webhook.Status{f.Status}; !slices.Contains(webhook.Statuses, f.Status) {
			return q, problem.Invalid("status: must be pending, succeeded, failed or canceled")
		}
	}
	from, before := f.Positions()
	if f.EventID != "" {
		events, err := h.store.EventsByID(ctx, tenant, []string{f.EventID})
		event := events[f.EventID]
		if event == nil {
			return q, err // with no subscriptions it selects nothing
		}
		from, before = max(from, event.Position), min(before, event.Position+1)
	}
	q.From, q.Before.Position, q.Before.Number = from, before-1, math.MaxInt32
	if f.Cursor != "" {
		cursor, ok := webhook.ParseDeliveryID(tenant.ID, f.Cursor)
		if !ok {
			return q, input.ErrCursor
		}
		if cursor.Position < before {
			q.Before = cursor
		}
	}

	for _, sub := range all {
		if f.SubscriptionID == "" || f.SubscriptionID == sub.ID {
			q.Subscriptions = append(q.Subscriptions, sub.SubscriptionKey)
		}
	}
	return q, nil
}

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

// DeliveryFilter selects deliveries.
type DeliveryFilter struct {
	Status                      webhook.Status
	SubscriptionID              string
	EventID                     string
	EventType, Tag, OrderingKey string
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
	keys, err := h.keysOf(ctx, tenant, filter, q)
	if err != nil {
		return page, err
	}
	listed := input.Cut(keys, q.Limit-1, webhook.DeliveryKey.ID)
	views, err := h.viewsOf(ctx, listed.Data)
	page.NextCursor = listed.NextCursor
	for _, view := range views {
		if slices.Contains(q.Statuses, view.Status) { // it may have changed since it was listed
			page.Data = append(page.Data, view)
		}
	}
	return page, err
}

// keysOf walks the tenant's events where the filter is about those, and otherwise its deliveries.
func (h *History) keysOf(ctx context.Context, tenant *webhook.Tenant, f DeliveryFilter, q store.DeliveryQuery) ([]webhook.DeliveryKey, error) {
	if f.EventType == "" && f.Tag == "" && f.OrderingKey == "" || len(q.Subscriptions) == 0 {
		return h.store.DeliveryKeys(ctx, q)
	}
	wanted := store.EventQuery{
		Type: f.EventType, Terms: termsOf(tenant, f.Tag, f.OrderingKey), From: q.From, To: q.Before.Position, DueBy: q.DueBy,
		Statuses: q.Statuses, Limit: q.Limit + 1, // one extra, since the cursor's own event may have no deliveries left
	}
	if f.SubscriptionID != "" {
		wanted.Subscriptions = q.Subscriptions // several, if the id of a deleted one was used again
	}
	events, err := h.store.Events(ctx, tenant, wanted)
	if err != nil {
		return nil, err
	}
	keys := make([]webhook.EventKey, len(events))
	for i, event := range events {
		keys[i] = event.EventKey
	}
	return h.store.DeliveriesOf(ctx, keys, q)
}

func checkStatus(status webhook.Status) ([]webhook.Status, error) {
	switch {
	case status == "":
		return webhook.Statuses, nil
	case slices.Contains(webhook.Statuses, status):
		return []webhook.Status{status}, nil
	}
	return nil, problem.Invalid("status: must be pending, succeeded, failed or canceled")
}

func (h *History) queryOf(ctx context.Context, tenant *webhook.Tenant, all []webhook.Subscription, f DeliveryFilter) (q store.DeliveryQuery, err error) {
	size, err := f.Size(input.MaxPage)
	if err != nil {
		return q, err
	}
	q.Limit, q.DueBy = size+1, h.dueBy(ctx)
	if q.Statuses, err = checkStatus(f.Status); err != nil {
		return q, err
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
	q.From, q.Before.Position, q.Before.TenantID = from, before-1, math.MaxInt64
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

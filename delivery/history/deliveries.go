package history

import (
	"cmp"
	"context"
	"slices"

	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/webhook"
)

// Delivery returns one delivery with its attempts.
func (h *History) Delivery(ctx context.Context, tenantName, id string) (Delivery, error) {
	tenant, err := h.store.Tenant(ctx, tenantName)
	if err != nil {
		return Delivery{}, err
	}
	if key, ok := webhook.ParseDeliveryID(tenant.ID, id); ok {
		if views, err := h.viewsOf(ctx, []webhook.DeliveryKey{key}); err != nil {
			return Delivery{}, err
		} else if len(views) > 0 {
			return views[0], h.addAttempts(ctx, &views[0], key)
		}
	}
	return Delivery{}, ErrNoDelivery(tenantName, id)
}

// addAttempts shows each attempt with the settings that it had. The body is not stored: it is made again from those and the event.
func (h *History) addAttempts(ctx context.Context, view *Delivery, key webhook.DeliveryKey) error {
	set, err := h.subscriptions.Reload(ctx, view.Tenant)
	if err != nil {
		return err
	}
	formats, err := h.subscriptions.FormatsOf(ctx, key.SubscriptionKey, set.ByNumber(key.Number), view.attempts)
	view.Attempts = make([]Attempt, len(formats))
	for i, format := range formats {
		view.Attempts[i] = AttemptOf(i+1, view.attempts[i], format)
	}
	if err != nil || len(formats) == 0 || formats[len(formats)-1] == nil {
		return err
	}
	events, err := h.store.WholeEvents(ctx, []webhook.EventKey{key.Event()})
	if event := events[key.Event()]; event != nil && !event.Erased() {
		var body []byte
		body, err = formats[len(formats)-1].Shaper().Shape(ctx, event)
		view.Body = new(string(body))
	}
	return err
}

// ErrNoDelivery says that a tenant has no delivery with an id.
func ErrNoDelivery(tenant, id string) error {
	return problem.NotFound("tenant %s has no delivery %.140q; it may have expired", tenant, id)
}

// viewsOf returns those of the deliveries that are stored, in order.
func (h *History) viewsOf(ctx context.Context, keys []webhook.DeliveryKey) (views []Delivery, err error) {
	deliveries, states, err := h.store.Deliveries(ctx, keys)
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
	scene, err := h.sceneOf(ctx, deliveries, states)
	dueBy := cmp.Or(h.dueBy(ctx), webhook.Never)
	for i := 0; i < len(deliveries) && err == nil; i++ {
		if event := events[deliveries[i].Event()]; event != nil && deliveries[i].IsDue(deliveries[i].FirstDue, dueBy) {
			var view Delivery
			view, err = scene.viewOf(&deliveries[i], event, h.store.Now())
			views = append(views, view)
		}
	}
	return views, err
}

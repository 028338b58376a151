package history

import (
	"context"

	"github.com/pombo/pombo/internal/webhook"
)

// Fate is what became of an event for one subscription: its delivery, or why it has none.
type Fate struct {
	SubscriptionID string    `json:"subscription_id"`
	Delivery       *Delivery `json:"delivery"`
	Reason         string    `json:"reason,omitzero"`
}

// Why an event has no delivery for a subscription.
const (
	FateDisabled     = "disabled"
	FateNotWanted    = "not_wanted"
	FateCreatedLater = "created_later"
)

func (h *History) fatesOf(ctx context.Context, event *webhook.Event) ([]Fate, error) {
	_, states, err := h.store.TenantState(ctx, event.Tenant)
	if err != nil {
		return nil, err
	}
	keys := make([]webhook.DeliveryKey, len(states))
	for i, state := range states {
		keys[i] = webhook.DeliveryKey{SubscriptionKey: state.SubscriptionKey, Position: event.Position}
	}
	views, err := h.viewsOf(ctx, keys)
	if err != nil {
		return nil, err
	}
	set, err := h.subscriptions.Reload(ctx, event.Tenant)
	fates := []Fate{}
	for i := 0; i < len(states) && err == nil; i++ {
		fate := Fate{SubscriptionID: states[i].ID, Reason: FateNotWanted}
		switch sub := set.ByNumber(states[i].Number); {
		case len(views) > 0 && views[0].ID == keys[i].ID():
			fate.Delivery, fate.Reason, views = &views[0], "", views[1:]
		case sub == nil:
			continue
		case event.Position < max(sub.Created, webhook.TimeOf(sub.CreatedAt)):
			fate.Reason = FateCreatedLater
		case sub.WasDisabled(event.Position):
			fate.Reason = FateDisabled
		}
		fates = append(fates, fate)
	}
	return fates, err
}

package history

import (
	"context"

	"github.com/pombo/pombo/internal/webhook"
)

// KeyHolder returns the id of the delivery that holds a blocked one's ordering key, or "" if none does.
func (h *History) KeyHolder(ctx context.Context, tenantName, id string) (string, error) {
	tenant, err := h.store.Tenant(ctx, tenantName)
	if err != nil {
		return "", err
	}
	key, ok := webhook.ParseDeliveryID(tenant.ID, id)
	if !ok {
		return "", ErrNoDelivery(tenantName, id)
	}
	if key.Position, err = h.store.KeyHolder(ctx, key); key.Position == 0 {
		return "", err
	}
	return key.ID(), err
}

package subscriptions

import (
	"context"
)

// CheckEdit returns the error that saving a draft would give, and saves nothing.
// existing is the subscription that it changes, or nil for a new one.
func (r *Registry) CheckEdit(ctx context.Context, tenant string, existing *Subscription, draft Draft) error {
	if existing == nil {
		_, err := r.newEdit(ctx, tenant, draft)
		return err
	}
	if err := existing.Unreadable(); err != nil {
		return err
	}
	return r.apply(ctx, &edit{Subscription: *existing, before: existing}, &draft.Change)
}

// NewSettings returns those of a subscription that is given nothing but its URL.
func (r *Registry) NewSettings() Settings {
	settings, _ := new(Change).applyTo(Settings{}, r.config.Defaults) // the defaults were checked at start-up
	return settings
}

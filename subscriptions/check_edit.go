package subscriptions

import "errors"

// CheckEdit returns the error that saving a draft would give, and saves nothing.
// existing is the subscription that it changes, or nil for a new one.
func (r *Registry) CheckEdit(tenant string, existing *Subscription, draft Draft) error {
	e := &edit{Subscription: Subscription{Tenant: tenant, defaults: r.config.Defaults}}
	if existing != nil {
		e.Subscription = *existing
	}
	_, err := newSecret(draft.Secret)
	return errors.Join(err, r.apply(e, &draft.Change))
}

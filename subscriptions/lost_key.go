package subscriptions

import (
	"context"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/signing"
)

// ReplaceLostSecrets gives a new secret, and no other credentials, to each subscription that keys
// cannot decrypt, and calls replaced for it. It pauses those that are active, since an endpoint
// would refuse the new signature and that would fail their deliveries. No node may be running.
func ReplaceLostSecrets(ctx context.Context, records *store.Store, keys Keyring, replaced func(tenant, id string)) error {
	r := NewRegistry(records, noNodes{}, Config{Keyring: keys, Pombo: signing.Builtin(DefaultProfile)})
	for {
		stale, err := records.SealedWithout(ctx, keys[0].fingerprint)
		if err != nil {
			return err
		}
		if len(stale) == 0 {
			return r.Reseal(ctx) // which records that only the first key is needed
		}
		for _, s := range stale {
			lost, err := r.replaceIfLost(ctx, s.Tenant, s.ID)
			if err != nil {
				return err
			}
			if lost {
				replaced(s.Tenant, s.ID)
			}
		}
	}
}

func (r *Registry) replaceIfLost(ctx context.Context, tenant, id string) (lost bool, err error) {
	_, err = r.write(ctx, tenant, func(set *Set) (*edit, error) {
		current, err := set.ByID(id)
		if err != nil {
			return nil, err
		}
		e := &edit{Subscription: *current, before: current}
		if lost = current.privateErr != nil; lost {
			e.action, e.private = "secret.reset", private{Secrets: []secret{{Value: signing.GenerateSecret()}}}
			if e.Status == webhook.Active {
				e.Status = webhook.Paused
			}
		}
		return e, nil
	}, id)
	return lost, err
}

type noNodes struct{}

func (noNodes) Changed(webhook.SubscriptionKey) {}

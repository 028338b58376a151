package subscriptions

import (
	"context"
	"fmt"
	"net/http"

	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
)

// CheckKeys returns an error unless this node can decrypt all that the store
// holds, and reports whether any of it is under a key other than the first.
func (r *Registry) CheckKeys(ctx context.Context) (stale bool, err error) {
	inUse, err := r.store.KeysInUse(ctx)
	if err != nil {
		return false, err
	}
	for fingerprint := range inUse {
		position := r.config.Keyring.find(fingerprint)
		if position < 0 {
			return false, fmt.Errorf("the store uses an encryption key that this node lacks (fingerprint %s); "+
				"add it to --encryption-key, after the new one if you are rotating", fingerprint)
		}
		stale = stale || position > 0
	}
	if len(inUse) == 0 {
		err = r.store.UseKey(ctx, r.config.Keyring[0].fingerprint)
	}
	return stale, err
}

// Reseal encrypts every subscription with the first key, and then releases the
// others, unless another node has used them meanwhile.
func (r *Registry) Reseal(ctx context.Context) error {
	current := r.config.Keyring[0].fingerprint
	inUse, err := r.store.KeysInUse(ctx)
	if err == nil {
		err = r.store.UseKey(ctx, current)
	}
	if err != nil {
		return err
	}
	tenants, err := r.store.Tenants(ctx, store.LastPosition, -1)
	for i := 0; i < len(tenants) && err == nil; i++ {
		err = r.resealTenant(ctx, tenants[i].Name, current)
	}
	if err != nil {
		return err
	}
	delete(inUse, current)
	return r.store.ReleaseKeys(ctx, inUse)
}

func (r *Registry) resealTenant(ctx context.Context, tenant, current string) error {
	set, err := r.Reload(ctx, tenant)
	if err != nil {
		return err
	}
	for _, s := range set.All {
		if s.Sealed.Key != current {
			_, err := r.edit(ctx, tenant, s.ID, func(*edit) error { return nil })
			if err != nil && !problem.Is(err, http.StatusNotFound) {
				return err
			}
		}
	}
	return nil
}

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
	inUse, err := r.store.EncryptionKeys(ctx)
	if err != nil {
		return false, err
	}
	for _, fingerprint := range inUse {
		position := r.config.Keyring.find(fingerprint)
		if position < 0 {
			return false, fmt.Errorf("the database uses an encryption key that this node lacks (fingerprint %s); "+
				"add it to --encryption-key, after the new one if you are rotating", fingerprint)
		}
		stale = stale || position > 0
	}
	if len(inUse) == 0 {
		err = r.store.SetMeta(ctx, store.MetaEncryptionKey, r.config.Keyring[0].fingerprint)
	}
	return stale, err
}

// Reseal encrypts every subscription with the first key, after which no node needs the others.
func (r *Registry) Reseal(ctx context.Context) error {
	current := r.config.Keyring[0].fingerprint
	for {
		stale, err := r.store.SealedWithout(ctx, current)
		if err != nil {
			return err
		}
		if len(stale) == 0 {
			return r.store.SetMeta(ctx, store.MetaEncryptionKey, current)
		}
		for _, s := range stale {
			_, err := r.edit(ctx, s.Tenant, s.ID, "", func(*edit) error { return nil })
			if err != nil && !problem.Is(err, http.StatusNotFound) {
				return err
			}
		}
	}
}

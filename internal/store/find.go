package store

import (
	"context"

	"github.com/pombo/pombo/internal/sqldb"
)

// Found is a subscription or a replay of some tenant.
type Found struct{ Kind, Tenant, ID string }

const mostFound = 100 // many tenants may have chosen the same id

// Find returns the subscriptions and the replays, of any tenant, that have an id.
func (s *Store) Find(ctx context.Context, id string) ([]Found, error) {
	return read(ctx, s, func(tx *sqldb.Tx) (all []Found) {
		for row := range tx.Query(`SELECT kind, name FROM (
				SELECT 'subscription' AS kind, tenant FROM pombo_subscriptions WHERE id = $1 AND status <> 'deleted'
				UNION ALL SELECT 'replay', tenant FROM pombo_replays WHERE id = $1
			) AS found JOIN pombo_tenants t ON t.id = found.tenant WHERE t.erased = 0 ORDER BY name LIMIT $2`, id, mostFound) {
			found := Found{ID: id}
			row.Scan(&found.Kind, &found.Tenant)
			all = append(all, found)
		}
		return all
	})
}

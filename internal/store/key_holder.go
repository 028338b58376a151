package store

import (
	"context"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// KeyHolder returns the position of the first pending delivery that is ahead of one with the same ordering key, or zero.
func (s *Store) KeyHolder(ctx context.Context, key webhook.DeliveryKey) (webhook.Position, error) {
	return read(ctx, s, func(tx *sqldb.Tx) (holder webhook.Position) {
		tx.Get(`SELECT COALESCE((SELECT position FROM pombo_delivery_log
				WHERE tenant = d.tenant AND subscription = d.subscription AND key_hash = d.key_hash AND `+inKeyIndex+`
				AND (first_due, position) < (d.first_due, d.position) ORDER BY first_due, position LIMIT 1), 0)
			FROM pombo_delivery_log d WHERE position = $1 AND tenant = $2 AND subscription = $3`, key.Position, key.TenantID, key.Number).Scan(&holder)
		return holder
	})
}

package store

import (
	"context"
	"fmt"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

const examplesShown = 3

// Breach is a rule that the store breaks.
type Breach struct {
	Rule     string
	Count    int
	Examples []string // the first few tenants, subscriptions or deliveries that break it
}

// What the counters of a subscription s and of a tenant t should be.
var (
	countedPending = "(SELECT COUNT(*) FROM pombo_delivery_log d WHERE d.status = 'pending' AND d.tenant = s.tenant AND d.subscription = s.number)"
	countedBacklog = fmt.Sprintf(`(SELECT CAST(COALESCE(SUM(weight), 0) AS BIGINT) FROM (SELECT MAX(size) + %d + SUM(%d + COALESCE(length(attempts), 0)) AS weight
		FROM pombo_delivery_log WHERE status = 'pending' AND tenant = t.id GROUP BY position + 0) AS events)`, webhook.BacklogPerEvent, webhook.BacklogPerDelivery)
	countedStored = fmt.Sprintf(`(SELECT COALESCE(SUM(%d + COALESCE(length(data), 0)), 0) FROM pombo_event_log WHERE tenant = t.id) +
		(SELECT COALESCE(SUM(%d + COALESCE(length(attempts), 0)), 0) FROM pombo_delivery_log
			WHERE status IN ('pending', 'succeeded', 'failed', 'canceled') AND tenant = t.id)`, storedPerEvent, storedPerDelivery)
)

// Each query selects what breaks its rule: a tenant, a subscription's number or 0, and a position or 0.
var rules = []struct{ text, query string }{
	{"a subscription's pending count is wrong", "SELECT tenant, number, 0 FROM pombo_subscriptions s WHERE pending <> " + countedPending},
	{"a tenant's backlog is wrong", "SELECT id, 0, 0 FROM pombo_tenants t WHERE erased = 0 AND backlog <> " + countedBacklog},
	{"a tenant's stored bytes are wrong", "SELECT id, 0, 0 FROM pombo_tenants t WHERE erased = 0 AND stored <> " + countedStored},

	{"a delivery's status, stage and end disagree", `SELECT tenant, subscription, position FROM pombo_delivery_log
		WHERE (status = 'pending') <> (stage <> '') OR (status = 'pending') <> (finished = 0)`},

	// Only the first of a key's line needs looking at, since each of the others has that one ahead of it.
	{"a delivery is blocked with nothing ahead of it", `SELECT tenant, subscription, position FROM (
		SELECT d.tenant, d.subscription, d.position, d.stage,
			ROW_NUMBER() OVER (PARTITION BY d.tenant, d.subscription, d.key_hash ORDER BY d.first_due, d.position) AS place
		FROM (SELECT DISTINCT tenant, subscription FROM pombo_delivery_log WHERE stage IN ('retrying', 'blocked') AND stage || '' = 'blocked') AS s
		CROSS JOIN pombo_delivery_log d WHERE d.status = 'pending' AND d.tenant = s.tenant AND d.subscription = s.subscription
	) AS lines WHERE place = 1 AND stage = 'blocked'`},

	{"a delivery has no event", `SELECT tenant, subscription, position FROM pombo_delivery_log d
		WHERE NOT EXISTS (SELECT 1 FROM pombo_event_log e WHERE e.position = d.position AND e.tenant = d.tenant)`},

	{"a delivery has no subscription", `SELECT tenant, subscription, position FROM pombo_delivery_log d
		WHERE NOT EXISTS (SELECT 1 FROM pombo_subscriptions s WHERE s.tenant = d.tenant AND s.number = d.subscription)
		AND NOT EXISTS (SELECT 1 FROM pombo_tenants t WHERE t.id = d.tenant AND t.erased > 0)`},

	{"a tenant has an event past its last position", `SELECT id, 0, 0 FROM pombo_tenants t
		WHERE EXISTS (SELECT 1 FROM pombo_event_log WHERE tenant = t.id AND position > t.last_position)`},
}

// Breaches returns the rules that the store breaks. It sees one moment, so it may run beside a busy service.
func (s *Store) Breaches(ctx context.Context) (breaches []Breach, err error) {
	err = s.db.Snapshot(ctx, func(tx *sqldb.Tx) error {
		for _, rule := range rules {
			breach := Breach{Rule: rule.text}
			var examples []webhook.DeliveryKey
			for row := range tx.Query(rule.query) {
				var key webhook.DeliveryKey
				row.Scan(&key.TenantID, &key.Number, &key.Position)
				if breach.Count++; breach.Count <= examplesShown {
					examples = append(examples, key)
				}
			}
			for _, key := range examples {
				breach.Examples = append(breach.Examples, nameOf(tx, key))
			}
			if breach.Count > 0 {
				breaches = append(breaches, breach)
			}
		}
		return nil
	})
	return breaches, err
}

// nameOf names a tenant, or a subscription or a delivery of it, as the API does.
func nameOf(tx *sqldb.Tx, key webhook.DeliveryKey) string {
	tenant, subscription := "(no tenant)", ""
	tx.Get("SELECT name FROM pombo_tenants WHERE id = $1", key.TenantID).Scan(&tenant)
	switch {
	case key.Position != 0:
		return tenant + "/" + key.ID()
	case tx.Get("SELECT id FROM pombo_subscriptions WHERE tenant = $1 AND number = $2", key.TenantID, key.Number).Scan(&subscription):
		return tenant + "/" + subscription
	}
	return tenant
}

package mail

import (
	"context"
	"encoding/json/v2"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

const watchStep = 200 // subscriptions

// These queries read only unhealthy and watched subscriptions, so healthy tenants cost nothing.
const (
	newlyUnhealthy = `SELECT s.tenant, s.number, s.unhealthy_since FROM pombo_subscriptions s
		WHERE s.unhealthy_since > 0 AND (s.unhealthy_since <= $1 OR s.status = 'disabled') AND NOT EXISTS
			(SELECT 1 FROM pombo_mail_watched w WHERE w.tenant = s.tenant AND w.number = s.number AND w.unhealthy_since = s.unhealthy_since)
		LIMIT $2`
	// A paused subscription stays watched, since a pause says nothing about its endpoint.
	healthyOrGone = `SELECT w.tenant, w.number FROM pombo_mail_watched w WHERE NOT EXISTS
			(SELECT 1 FROM pombo_subscriptions s WHERE s.tenant = w.tenant AND s.number = w.number AND (s.unhealthy_since > 0 OR s.status = 'paused'))
		LIMIT $1`
)

// watch queues alerts for the tenants whose subscriptions have changed in health. It decides only
// when to look: newsOf decides what there is to say, so an alert that is queued twice is sent once.
func (m *Mailer) watch(ctx context.Context) (more bool, err error) {
	var unhealthy, settled sqldb.Inputs
	changed := map[webhook.TenantID]bool{}
	err = m.read(ctx, func(tx *sqldb.Tx) {
		var key webhook.SubscriptionKey
		var since webhook.Time
		for row := range tx.Query(newlyUnhealthy, m.store.Now().Add(-m.config.FailingAfter), watchStep) {
			row.Scan(&key.TenantID, &key.Number, &since)
			unhealthy.Add(key.TenantID, key.Number, since)
			changed[key.TenantID] = true
		}
		for row := range tx.Query(healthyOrGone, watchStep) {
			row.Scan(&key.TenantID, &key.Number)
			settled.Add(key.TenantID, key.Number)
			changed[key.TenantID] = true
		}
	})
	if err != nil || len(changed) == 0 {
		return false, err
	}
	return len(unhealthy) == watchStep || len(settled) == watchStep, m.write(ctx, func(tx *sqldb.Tx) {
		for _, row := range unhealthy {
			tx.Exec(`INSERT INTO pombo_mail_watched (tenant, number, unhealthy_since) VALUES ($1, $2, $3)
				ON CONFLICT (tenant, number) DO UPDATE SET unhealthy_since = $3`, row...)
		}
		tx.ExecEach("DELETE FROM pombo_mail_watched WHERE tenant = $1 AND number = $2", settled)
		for tenant := range changed {
			profile, exists := profileOf(tx, tenant)
			if m.enqueueAlerts(tx, tenant, profile); !exists {
				tx.Exec("DELETE FROM pombo_mail WHERE tenant = $1", tenant)
			}
		}
	})
}

// profileOf reads under the mail lock, so that an address which is added meanwhile is queued either here or by EmailsChanged.
func profileOf(tx *sqldb.Tx, tenant webhook.TenantID) (profile webhook.Profile, exists bool) {
	var document string
	if exists = tx.Get("SELECT document FROM pombo_tenant_profiles WHERE tenant = $1", tenant).Scan(&document); exists {
		tx.Fail(json.Unmarshal([]byte(document), &profile))
	}
	return profile, exists
}

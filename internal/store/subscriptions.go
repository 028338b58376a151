package store

import (
	"context"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// Subscription is a subscription with its settings, which the store does not read.
type Subscription struct {
	webhook.Subscription
	Tenant   string
	Document string
}

// Deleted subscriptions have no settings, so the join leaves them out.
const withSettings = "SELECT " + subscriptionColumns + `, t.name, c.document FROM pombo_subscriptions s
	JOIN pombo_tenants t ON t.id = s.tenant
	JOIN pombo_subscription_settings c ON c.tenant = s.tenant AND c.number = s.number`

func scanWithSettings(tx *sqldb.Tx, row sqldb.Row) (s Subscription) {
	s.Subscription = scanSubscription(tx, row, &s.Tenant, &s.Document)
	return s
}

// Subscriptions returns a tenant with its subscriptions, oldest first. They are at
// least as new as the tenant's version.
func (s *Store) Subscriptions(ctx context.Context, name string) (tenant *webhook.Tenant, all []Subscription, err error) {
	err = s.db.Read(ctx, func(tx *sqldb.Tx) error {
		tenant = tenantNamed(tx, name)
		for row := range tx.Query(withSettings+" WHERE s.tenant = $1 ORDER BY s.number", tenant.ID) {
			all = append(all, scanWithSettings(tx, row))
		}
		return nil
	})
	return tenant, all, err
}

// SubscriptionsByKey returns those of the subscriptions that have not been deleted.
func (s *Store) SubscriptionsByKey(ctx context.Context, keys []webhook.SubscriptionKey) ([]Subscription, error) {
	var inputs sqldb.Inputs
	for _, key := range keys {
		inputs.Add(key.TenantID, key.Number)
	}
	return read(ctx, s, func(tx *sqldb.Tx) (found []Subscription) {
		for _, row := range tx.QueryEach(withSettings+" WHERE s.tenant = $1 AND s.number = $2", inputs) {
			found = append(found, scanWithSettings(tx, row))
		}
		return found
	})
}

// TenantState returns a tenant with the state of its subscriptions at the same moment,
// including the deleted ones that still have history.
func (s *Store) TenantState(ctx context.Context, name string) (tenant *webhook.Tenant, all []webhook.Subscription, err error) {
	err = s.readAtOnce(ctx, func(tx *sqldb.Tx) {
		tenant = tenantNamed(tx, name)
		all = subscriptionsOf(tx, tenant.ID)
	})
	return tenant, all, err
}

func subscriptionsOf(tx *sqldb.Tx, tenant webhook.TenantID) (all []webhook.Subscription) {
	for row := range tx.Query(subscriptionsByTenant, tenant) {
		all = append(all, scanSubscription(tx, row))
	}
	return all
}

// EncryptionKeys returns the fingerprints of the keys that a node needs.
func (s *Store) EncryptionKeys(ctx context.Context) ([]string, error) {
	return read(ctx, s, encryptionKeys)
}

func encryptionKeys(tx *sqldb.Tx) (fingerprints []string) {
	for row := range tx.Query("SELECT encryption_key FROM pombo_subscription_settings UNION SELECT value FROM pombo_meta WHERE name = $1", MetaEncryptionKey) {
		var fingerprint string
		row.Scan(&fingerprint)
		fingerprints = append(fingerprints, fingerprint)
	}
	return fingerprints
}

// SealedWithout returns the subscriptions whose secrets are under any key but one.
func (s *Store) SealedWithout(ctx context.Context, fingerprint string) ([]Subscription, error) {
	return read(ctx, s, func(tx *sqldb.Tx) (found []Subscription) {
		for row := range tx.Query(withSettings+" WHERE c.encryption_key <> $1 LIMIT 1000", fingerprint) {
			found = append(found, scanWithSettings(tx, row))
		}
		return found
	})
}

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
	for row := range tx.Query("SELECT "+subscriptionColumns+" FROM pombo_subscriptions s WHERE tenant = $1 ORDER BY number", tenant) {
		all = append(all, scanSubscription(tx, row))
	}
	return all
}

// SubscriptionChange creates, changes or deletes a subscription.
type SubscriptionChange struct {
	webhook.SubscriptionKey       // number zero creates one
	TenantVersion           int64 // as the caller last read it
	ID                      string
	Status                  webhook.SubscriptionStatus
	Reset                   bool // closes the breaker and lifts a hold
	RetryNow                bool // makes the scheduled retries due

	Document      string
	EncryptionKey string // the fingerprint of the key that sealed the secrets in Document
}

// SaveSubscription makes the change, or returns ErrStale if the tenant has had another.
func (s *Store) SaveSubscription(ctx context.Context, wanted SubscriptionChange) error {
	return s.change(ctx, []webhook.TenantID{wanted.TenantID}, func(c *change) error {
		tenant := c.tenants[wanted.TenantID]
		if !c.isLive(wanted.TenantID) || tenant.Version != wanted.TenantVersion {
			return ErrStale
		}
		key := wanted.SubscriptionKey
		if key.Number == 0 {
			tenant.LastSubscription++
			key.Number = tenant.LastSubscription
			c.subscriptions[key] = &webhook.Subscription{SubscriptionKey: key, ID: wanted.ID, Gate: webhook.Never}
		}
		sub := c.subscription(key)
		if sub == nil {
			return ErrStale
		}
		if c.setStatus(sub, wanted.Status); wanted.Reset {
			c.setHealth(sub, sub.Health.Cleared())
			sub.Reset = sub.Version
		}
		if wanted.RetryNow {
			c.Exec("UPDATE pombo_delivery_log SET due = $3 WHERE tenant = $1 AND subscription = $2 AND stage = 'retrying' AND stage <> '' AND due > $3", key.TenantID, key.Number, c.now)
		}
		if wanted.Status == webhook.Deleted {
			c.Exec("DELETE FROM pombo_subscription_settings WHERE tenant = $1 AND number = $2", key.TenantID, key.Number)
			sub.LastFilterError = ""
		} else {
			upsertSettings(c.Tx, key, wanted.EncryptionKey, wanted.Document)
		}
		return nil
	})
}

func upsertSettings(tx *sqldb.Tx, key webhook.SubscriptionKey, encryptionKey, document string) {
	tx.Exec(`INSERT INTO pombo_subscription_settings (tenant, number, encryption_key, document) VALUES ($1, $2, $3, $4)
		ON CONFLICT (tenant, number) DO UPDATE SET encryption_key = $3, document = $4`, key.TenantID, key.Number, encryptionKey, document)
}

// setStatus also gives the subscription a new version, which tells every node that its copy is out of date.
func (c *change) setStatus(sub *webhook.Subscription, status webhook.SubscriptionStatus) {
	tenant := c.tenants[sub.TenantID]
	tenant.Version++
	sub.Version = tenant.Version
	if sub.Status != status {
		sub.Status, sub.StatusSince, sub.DisabledReason = status, c.now, ""
		c.drain(sub)
	}
}

func (c *change) setHealth(sub *webhook.Subscription, health webhook.Health) {
	switch was, is := sub.Health.Breaker.Open(), health.Breaker.Open(); {
	case is && !was:
		c.notify(sub, webhook.Notice{Type: webhook.BreakerOpenedNotice})
	case was && !is:
		c.notify(sub, webhook.Notice{Type: webhook.BreakerClosedNotice})
	}
	if health.HealthySince > sub.Health.HealthySince {
		sub.CatchUpTo = c.now
	}
	sub.Health = health
	c.catchUp(sub)
}

// FilterErrors are the events that a subscription's filter could not evaluate.
type FilterErrors struct {
	Count int
	Last  string
}

// AddFilterErrors counts more of them, by the subscriptions' numbers.
func (s *Store) AddFilterErrors(ctx context.Context, tenant webhook.TenantID, byNumber map[int]FilterErrors) error {
	return s.changeTenant(ctx, tenant, func(c *change, _ *webhook.Tenant) error {
		for number, failures := range byNumber {
			if sub := c.subscription(webhook.SubscriptionKey{TenantID: tenant, Number: number}); sub != nil && sub.Status != webhook.Deleted {
				sub.FilterErrors, sub.LastFilterError = sub.FilterErrors+failures.Count, failures.Last
			}
		}
		return nil
	})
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

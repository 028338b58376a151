package store

import (
	"context"
	"strings"

	"github.com/pombo/pombo/internal/audit"
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// SubscriptionChange creates, changes or deletes a subscription.
type SubscriptionChange struct {
	webhook.SubscriptionKey       // number zero creates one
	TenantVersion           int64 // as the caller last read it
	ID                      string
	Status                  webhook.SubscriptionStatus
	Reset                   bool // closes the breaker and lifts a hold
	RetryNow                bool // makes the scheduled retries due
	DropCatchUp             bool // no delivery that has failed so far is owed a catch-up

	Document       string
	EncryptionKey  string   // the fingerprint of the key that sealed the secrets in Document
	Past           string   // what old attempts need of the settings that Document replaces, if that has changed
	Profiles       []string // its signing profiles, if any of them is not built in
	StoredProfiles []string // those of them that must be in the store

	NewFilter       bool
	CertificateEnds webhook.Time
	Audit           audit.Action // no name for a change that nobody asked for
	Notice          string       // the type of the notice that goes with Audit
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
			c.subscriptions[key].Created = tenant.LastPosition + 1
		}
		sub := c.subscription(key)
		if sub == nil {
			return ErrStale
		}
		if wanted.DropCatchUp {
			c.Exec("UPDATE pombo_delivery_log SET catch_up = 0 WHERE tenant = $1 AND subscription = $2 AND catch_up = 1", key.TenantID, key.Number)
		}
		if c.setStatus(sub, wanted.Status); wanted.Reset {
			c.setHealth(sub, sub.Health.Cleared())
			sub.Reset = sub.Version
		}
		if wanted.RetryNow {
			c.Exec("UPDATE pombo_delivery_log SET due = $3 WHERE tenant = $1 AND subscription = $2 AND stage = 'retrying' AND stage <> '' AND due > $3", key.TenantID, key.Number, c.now)
		}
		if err := c.saveSettings(sub, &wanted); err != nil || wanted.Audit.Name == "" {
			return err
		}
		c.notify(sub, webhook.Notice{Type: wanted.Notice})
		return c.record(ctx, tenant.ID, wanted.Audit)
	})
}

func (c *change) saveSettings(sub *webhook.Subscription, wanted *SubscriptionChange) error {
	if wanted.Past != "" {
		c.keepPast(sub, wanted.Past)
	}
	if wanted.NewFilter || wanted.Status == webhook.Deleted {
		forgetFilterError(sub)
	}
	if wanted.Status == webhook.Deleted {
		sub.NextWarning = 0
		c.Exec("DELETE FROM pombo_subscription_settings WHERE tenant = $1 AND number = $2", sub.TenantID, sub.Number)
		return nil
	}
	if sub.CertificateEnds != wanted.CertificateEnds {
		sub.CertificateEnds, sub.NextWarning = wanted.CertificateEnds, min(wanted.CertificateEnds, c.now)
	}
	upsertSettings(c.Tx, sub.SubscriptionKey, wanted.EncryptionKey, wanted.Document, wanted.Profiles)
	return requireProfiles(c.Tx, wanted.StoredProfiles)
}

const settingsColumns = "tenant, number, encryption_key, document, profiles"

func upsertSettings(tx *sqldb.Tx, key webhook.SubscriptionKey, encryptionKey, document string, profiles []string) {
	tx.Exec("INSERT INTO pombo_subscription_settings ("+settingsColumns+`) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (tenant, number) DO UPDATE SET encryption_key = $3, document = $4, profiles = $5`,
		key.TenantID, key.Number, encryptionKey, document, strings.Join(profiles, " "))
}

// setStatus also gives the subscription a new version, which tells every node that its copy is out of date.
func (c *change) setStatus(sub *webhook.Subscription, status webhook.SubscriptionStatus) {
	tenant := c.tenants[sub.TenantID]
	tenant.Version++
	sub.Version = tenant.Version
	if sub.Status == webhook.Disabled && status != webhook.Disabled {
		const kept = 20
		sub.PastDisabled = append(sub.PastDisabled[max(0, len(sub.PastDisabled)-kept):], webhook.Span{From: sub.StatusSince, Until: c.now})
	}
	if sub.Status != status {
		sub.Status, sub.StatusSince, sub.DisabledReason = status, c.now, ""
		c.drain(sub)
	}
}

func (c *change) setHealth(sub *webhook.Subscription, health webhook.Health) {
	before := sub.Health
	sub.Health = health
	switch was, is := before.Breaker.Open(), health.Breaker.Open(); {
	case is && !was:
		c.notify(sub, webhook.Notice{Type: webhook.BreakerOpenedNotice})
	case was && !is:
		c.notify(sub, webhook.Notice{Type: webhook.BreakerClosedNotice})
	}
	if health.HealthySince > before.HealthySince {
		sub.CatchUpTo = c.now
	}
	c.catchUp(sub)
}

// PastSettings returns the documents that a subscription has had, by the version that replaced each, oldest first.
func (s *Store) PastSettings(ctx context.Context, key webhook.SubscriptionKey, after int64) ([]PastSettings, error) {
	return read(ctx, s, func(tx *sqldb.Tx) (all []PastSettings) {
		for row := range tx.Query("SELECT version, document FROM pombo_past_settings WHERE tenant = $1 AND number = $2 AND version > $3 ORDER BY version", key.TenantID, key.Number, after) {
			var past PastSettings
			row.Scan(&past.Until, &past.Document)
			all = append(all, past)
		}
		return all
	})
}

// PastSettings are those that held before a version of their subscription.
type PastSettings struct {
	Until    int64
	Document string
}

// keepPast also drops the past settings that ended before the tenant's oldest event, which no attempt can have used.
func (c *change) keepPast(sub *webhook.Subscription, document string) {
	oldest := c.now
	c.Get("SELECT position FROM pombo_event_log WHERE tenant = $1 ORDER BY position LIMIT 1", sub.TenantID).Scan(&oldest)
	c.Exec("DELETE FROM pombo_past_settings WHERE tenant = $1 AND number = $2 AND ended < $3", sub.TenantID, sub.Number, oldest)
	c.Exec("INSERT INTO pombo_past_settings ("+pastColumns+") VALUES ($1, $2, $3, $4, $5)", sub.TenantID, sub.Number, sub.Version, c.now, document)
}

const pastColumns = "tenant, number, version, ended, document"

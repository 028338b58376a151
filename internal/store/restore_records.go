package store

import (
	"context"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// TenantRecords is a part of one tenant, from a source that has no counters to
// trust. The tenant's id in each key is ignored, since the store chooses it.
type TenantRecords struct {
	// Tenant gives the name, Created, Accepted, LastSubscription, LastPosition and Expired.
	// LastPosition must be zero in all but the last part: until then the stored
	// one shows how far the restore has come.
	Tenant        webhook.Tenant
	Subscriptions []SealedSubscription
	Replays       []webhook.Replay
	Events        []EventRecord // oldest first
}

// SealedSubscription is a subscription with its settings, which a deleted one lacks.
type SealedSubscription struct {
	webhook.Subscription
	EncryptionKey, Document string
}

// EventRecord is an event with its deliveries.
type EventRecord struct {
	Event      *webhook.Event
	Deliveries []webhook.Delivery
}

// AddTenants restores parts of tenants in one transaction, and counts them as if they had been published.
func (r *Restore) AddTenants(ctx context.Context, parts []*TenantRecords) error {
	return r.step(ctx, func(c *change) error {
		var events []*webhook.Event
		var edits []edit
		for _, part := range parts {
			tenant := c.restoreTenant(part.Tenant)
			for _, sub := range part.Subscriptions {
				c.restoreSubscription(tenant, sub)
			}
			for _, replay := range part.Replays {
				replay.TenantID = tenant.ID
				c.saveReplay(&replay)
			}
			for _, record := range part.Events {
				if record.Event.Position <= tenant.LastPosition {
					continue
				}
				record.Event.TenantID, tenant.LastPosition = tenant.ID, record.Event.Position
				tenant.Stored += int64(len(record.Event.Compressed) + storedPerEvent)
				events = append(events, record.Event)
				for _, d := range record.Deliveries {
					d.TenantID = tenant.ID
					edits = append(edits, edit{after: d})
					c.restoreLatestAttempts(&d)
				}
			}
			tenant.LastPosition = max(tenant.LastPosition, part.Tenant.LastPosition)
		}
		insertEvents(c.Tx, events)
		c.saveEdits(edits)
		return nil
	})
}

func (c *change) restoreTenant(source webhook.Tenant) *webhook.Tenant {
	tenant := tenantNamed(c.Tx, source.Name)
	if tenant.ID == 0 {
		tenant.Created, tenant.Accepted = source.Created, source.Accepted
		createTenant(c.Tx, tenant)
	}
	tenant.LastSubscription = max(tenant.LastSubscription, source.LastSubscription)
	if source.Expired.Compare(tenant.Expired) > 0 {
		tenant.Expired = source.Expired
	}
	c.tenants[tenant.ID] = tenant
	return tenant
}

func (c *change) restoreSubscription(tenant *webhook.Tenant, sub SealedSubscription) {
	if sub.TenantID = tenant.ID; c.subscription(sub.SubscriptionKey) != nil {
		return
	}
	tenant.Version++
	tenant.LastSubscription = max(tenant.LastSubscription, sub.Number)
	sub.Version, sub.Gate = tenant.Version, webhook.Never
	c.subscriptions[sub.SubscriptionKey] = &sub.Subscription
	if sub.Status != webhook.Deleted {
		upsertSettings(c.Tx, sub.SubscriptionKey, sub.EncryptionKey, sub.Document, nil)
	}
}

// restoreLatestAttempts works out what the subscription's latest attempts did, which format 1 did not keep.
func (c *change) restoreLatestAttempts(d *webhook.Delivery) {
	attempts, _ := d.Attempts.All() // they have just been encoded
	sub := c.subscription(d.SubscriptionKey)
	for i := 0; i < len(attempts) && sub != nil; i++ {
		a, health := attempts[i], &sub.Health
		if at := webhook.TimeOf(a.StartedAt.Add(a.Duration)); a.StatusCode/100 == 2 {
			health.HealthySince = max(health.HealthySince, at)
		} else if at > health.LastFailure.At {
			health.LastFailure = webhook.Failure{Position: d.Position, At: at, StatusCode: a.StatusCode, Error: a.Error}
		}
	}
}

// AddNotices restores notices that have yet to be published.
func (r *Restore) AddNotices(ctx context.Context, notices []webhook.Notice) error {
	return r.Write(ctx, func(tx *sqldb.Tx) {
		for _, notice := range notices {
			insertNotice(tx, notice)
		}
	})
}

// Write is a step for the tables of other packages. work must be safe to repeat.
func (r *Restore) Write(ctx context.Context, work func(*sqldb.Tx)) error {
	return r.step(ctx, func(c *change) error {
		work(c.Tx)
		return nil
	})
}

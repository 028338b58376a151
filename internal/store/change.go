package store

import (
	"context"
	"slices"

	"github.com/pombo/pombo/internal/audit"
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// A change is a transaction that holds the locks of some tenants. Every write to a
// tenant's records is one, so they happen one after another on PostgreSQL as they
// do on SQLite. Tenants and subscriptions are edited in memory, and saved at the end.
type change struct {
	*sqldb.Tx
	now     webhook.Time
	tenants map[webhook.TenantID]*webhook.Tenant // lacks any that has been removed

	subscriptions map[webhook.SubscriptionKey]*webhook.Subscription
	pendingAdded  map[webhook.SubscriptionKey]int // for those that were not read
}

func (s *Store) change(ctx context.Context, tenants []webhook.TenantID, work func(*change) error) error {
	return s.changeAhead(ctx, tenants, func(c *change) error {
		s.awaitLocks(c)
		return work(c)
	})
}

// changeAhead is a change whose first statements share the round trip of its locks. They
// still run under those locks, but the change has no tenants until that trip is made.
func (s *Store) changeAhead(ctx context.Context, tenants []webhook.TenantID, work func(*change) error) error {
	// Locks are taken in order, so that two changes cannot wait for each other.
	var ids sqldb.Inputs
	for _, id := range slices.Compact(slices.Sorted(slices.Values(tenants))) {
		ids.Add(id)
	}
	return s.db.Write(ctx, func(tx *sqldb.Tx) error {
		c := &change{
			Tx: tx, now: s.Now(), tenants: make(map[webhook.TenantID]*webhook.Tenant, len(ids)),
			subscriptions: map[webhook.SubscriptionKey]*webhook.Subscription{}, pendingAdded: map[webhook.SubscriptionKey]int{},
		}
		tx.Ask("SELECT "+tenantColumns+" FROM pombo_tenants WHERE id = $1 FOR UPDATE", ids, func(_ int, row sqldb.Row) {
			tenant := scanTenant(row)
			c.tenants[tenant.ID] = tenant
		})
		if err := work(c); err != nil {
			return err
		}
		c.save()
		return nil
	})
}

func (s *Store) awaitLocks(c *change) {
	c.Await()
	c.now = s.Now()
}

// changeTenant is a change to one tenant. It returns ErrNotFound if that has been erased.
func (s *Store) changeTenant(ctx context.Context, id webhook.TenantID, work func(*change, *webhook.Tenant) error) error {
	return s.change(ctx, []webhook.TenantID{id}, func(c *change) error {
		if !c.isLive(id) {
			return ErrNotFound
		}
		return work(c, c.tenants[id])
	})
}

// record adds an entry about one of the change's tenants to the audit trail.
func (c *change) record(ctx context.Context, tenant webhook.TenantID, action audit.Action) error {
	action.Tenant = c.tenants[tenant].Name
	return audit.Record(ctx, c.Tx, action)
}

func (c *change) isLive(id webhook.TenantID) bool {
	return c.tenants[id] != nil && c.tenants[id].Erased == 0
}

// isBeingErased reports whether the tenant is known to be erased, with records that are yet to be removed.
func (c *change) isBeingErased(id webhook.TenantID) bool {
	return c.tenants[id] != nil && c.tenants[id].Erased != 0
}

// subscription returns a subscription to edit, or nil if there is none.
func (c *change) subscription(key webhook.SubscriptionKey) *webhook.Subscription {
	if c.subscriptions[key] == nil {
		for row := range c.Query(subscriptionByKey, key.TenantID, key.Number) {
			s := scanSubscription(c.Tx, row)
			s.Pending += c.pendingAdded[key]
			c.subscriptions[key] = &s
			delete(c.pendingAdded, key)
		}
	}
	return c.subscriptions[key]
}

// addPending counts deliveries that have become pending, or with a negative count have finished.
func (c *change) addPending(key webhook.SubscriptionKey, count int) {
	if s := c.subscriptions[key]; s != nil {
		s.Pending += count
	} else {
		c.pendingAdded[key] += count
	}
}

func (c *change) save() {
	var tenants, counts sqldb.Inputs
	for _, t := range c.tenants {
		tenants.Add(t.ID, t.Version, t.LastSubscription, t.LastPosition, t.Expired.Due, t.Expired.Position, t.Accepted, t.Backlog, t.Stored,
			t.Usage.Day, t.Usage.Events, t.Usage.Attempts, t.Usage.Succeeded, t.Usage.Failed)
	}
	c.ExecEach(`UPDATE pombo_tenants SET version = $2, last_subscription = $3, last_position = $4,
		expired_due = $5, expired_position = $6, accepted = $7, backlog = $8, stored = $9,
		day = $10, events = $11, attempts = $12, succeeded = $13, failed = $14 WHERE id = $1`, tenants)

	for key, added := range c.pendingAdded {
		counts.Add(key.TenantID, key.Number, added)
	}
	c.ExecEach("UPDATE pombo_subscriptions SET pending = pending + $3 WHERE tenant = $1 AND number = $2", counts)
	for _, s := range c.subscriptions {
		upsertSubscription(c.Tx, s, nextReview(s, c.now))
	}
}

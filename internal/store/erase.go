package store

import (
	"context"

	"github.com/pombo/pombo/internal/audit"
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// EraseEvent removes an event's data, and the responses and filter errors that may
// quote it. It cancels the event's pending deliveries, and returns their subscriptions.
func (s *Store) EraseEvent(ctx context.Context, key webhook.EventKey) (canceled []webhook.SubscriptionKey, err error) {
	defer s.scrubDue.Store(true)
	err = s.changeTenant(ctx, key.TenantID, func(c *change, tenant *webhook.Tenant) error {
		var stored int64
		var event *webhook.Event
		for row := range c.Query("SELECT "+eventColumns+", COALESCE(length(data), 0) FROM pombo_event_log WHERE "+isEvent, key.Position, key.TenantID) {
			event = scanEvent(row, tenant.Name, &stored)
		}
		if event == nil {
			return ErrNotFound
		}
		tenant.Stored -= stored
		var terms sqldb.Inputs
		addTerms(&terms, event)
		removeTerms(c.Tx, terms)
		c.Exec("UPDATE pombo_event_log SET data = NULL, size = 0, ordering_key = NULL, tags = NULL, trace = '' WHERE "+isEvent, key.Position, key.TenantID)

		edits := readEdits(c.Tx, isEvent, inputsOf([]webhook.EventKey{key}))
		for i := range edits {
			d := &edits[i].after
			d.Attempts = d.Attempts.WithoutResponses()
			d.CatchUp, d.Error = webhook.NoCatchUp, ""
			d.Revision++
			if d.Status == webhook.Pending {
				d.End(webhook.Canceled, webhook.ReasonEventErased, c.now)
				canceled = append(canceled, d.SubscriptionKey)
			}
		}
		c.saveEdits(edits)
		for _, s := range subscriptionsOf(c.Tx, tenant.ID) {
			if s.LastFilterError != "" {
				forgetFilterError(c.subscription(s.SubscriptionKey))
			}
		}
		return c.record(ctx, tenant.ID, audit.Action{Name: "event.erased", Subject: event.ID(), Hidden: event.IsScheduledAfter(c.now)})
	})
	return canceled, err
}

// EraseTenant frees a tenant's name and removes its subscriptions at once. No call
// can reach its events from then on, and PurgeErased removes them.
func (s *Store) EraseTenant(ctx context.Context, id webhook.TenantID) error {
	return s.changeTenant(ctx, id, func(c *change, tenant *webhook.Tenant) error {
		c.Exec("UPDATE pombo_tenants SET erased = $2 WHERE id = $1", id, c.now)
		for _, table := range []string{"pombo_subscriptions", "pombo_subscription_settings", "pombo_past_settings", "pombo_tenant_profiles", "pombo_replays", "pombo_flights", "pombo_mail", "pombo_mail_watched"} {
			c.Exec("DELETE FROM "+table+" WHERE tenant = $1", id)
		}
		c.fileUsage(tenant)
		tenant.Backlog = 0
		return audit.RecordErasure(ctx, c.Tx, tenant.Name)
	})
}

// PurgeErased takes one step of removing erased tenants, and reports whether it found any.
func (s *Store) PurgeErased(ctx context.Context) (found bool, err error) {
	var id webhook.TenantID
	found, err = read(ctx, s, func(tx *sqldb.Tx) bool {
		return tx.Get("SELECT id FROM pombo_tenants WHERE erased > 0 ORDER BY erased LIMIT 1").Scan(&id)
	})
	if !found || err != nil {
		return false, err
	}
	return true, s.change(ctx, []webhook.TenantID{id}, func(c *change) error {
		var step removal
		for row := range c.Query("SELECT "+removalColumns+" FROM pombo_event_log e WHERE tenant = $1 ORDER BY position LIMIT $2", id, removalEvents) {
			if step.add(scanRemovable(row)); step.isFull() {
				break
			}
		}
		if c.remove(step); len(step.events) == 0 {
			c.Exec("DELETE FROM pombo_tenants WHERE id = $1", id)
			s.scrubDue.Store(true)
		}
		return nil
	})
}

package format1

import (
	"context"
	"fmt"
	"slices"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

// What one transaction may weigh, in bytes of data with some more for each row.
// A tenant or a subscription weighs more, since it costs round trips to the database.
const (
	stepWeight   = 8 << 20
	rowWeight    = 1 << 10
	lookUpWeight = 32 << 10
)

// Facts returns what format 2 keeps of a store's id and the fingerprints of its encryption keys.
func Facts(id string, fingerprints []string) map[string]string {
	facts := map[string]string{store.MetaID: id}
	if len(fingerprints) > 0 {
		facts[store.MetaEncryptionKey] = slices.Min(fingerprints) // each subscription names its own
	}
	return facts
}

// A copier takes tenants one after another, each with its events oldest first, and writes them in steps.
type copier struct {
	into     *store.Restore
	progress func(events int64)
	tally    store.Tally

	parts  []*store.TenantRecords // of the next step
	weight int

	part  *store.TenantRecords // of the present tenant; nil between two
	now   webhook.Time         // by its clock
	lanes map[int]bool         // those that it has a subscription for
}

func (c *copier) beginTenant(t *tenant) (err error) {
	if c.part, err = t.convert(); err != nil {
		return err
	}
	c.parts, c.now, c.lanes = append(c.parts, c.part), t.Now, map[int]bool{}
	for _, l := range t.Lanes {
		c.lanes[l.Number] = true
	}
	c.tally.Tenants++
	c.tally.Subscriptions += int64(len(t.Lanes))
	c.weight += (1 + len(t.Lanes)) * lookUpWeight
	return nil
}

func (c *copier) addEvent(ctx context.Context, r *record) error {
	if r.event.Erased() {
		r.event.Compressed = nil
	}
	converted := store.EventRecord{Event: r.event}
	for _, old := range r.deliveries {
		d, err := r.convert(old, c.now)
		if err != nil {
			return fmt.Errorf("delivery %s: %w", d.ID(), err)
		}
		if !c.lanes[old.lane] { // history is all that is left of a deleted subscription
			deleted := webhook.Subscription{SubscriptionKey: d.SubscriptionKey, ID: old.subscription, Status: webhook.Deleted}
			c.part.Subscriptions = append(c.part.Subscriptions, store.SealedSubscription{Subscription: deleted})
			c.lanes[old.lane], c.weight = true, c.weight+lookUpWeight
		}
		if converted.Deliveries = append(converted.Deliveries, d); d.Status == webhook.Pending {
			c.tally.Pending++
		}
		c.tally.Deliveries++
		c.tally.AttemptBytes += int64(len(d.Attempts))
		c.weight += rowWeight + len(d.Attempts)
	}
	c.part.Events = append(c.part.Events, converted)
	c.tally.Events++
	c.tally.DataBytes += int64(len(r.event.Compressed))
	c.weight += rowWeight + len(r.event.Compressed)
	return c.flushIfFull(ctx)
}

func (c *copier) endTenant(ctx context.Context) error {
	c.part.Tenant.LastPosition, c.part = c.now, nil
	return c.flushIfFull(ctx)
}

func (c *copier) flushIfFull(ctx context.Context) error {
	if c.weight < stepWeight {
		return nil
	}
	return c.flush(ctx)
}

func (c *copier) flush(ctx context.Context) error {
	err := c.into.AddTenants(ctx, c.parts)
	if c.parts, c.weight = nil, 0; c.part != nil {
		c.part = &store.TenantRecords{Tenant: c.part.Tenant}
		c.parts = append(c.parts, c.part)
	}
	c.progress(c.tally.Events)
	return err
}

package store

import (
	"context"
	"errors"

	"github.com/pombo/pombo/internal/audit"
	"github.com/pombo/pombo/internal/webhook"
)

// Why a delivery cannot be replayed.
var (
	ErrErased   = errors.New("the event was erased")
	ErrDisabled = errors.New("the subscription is disabled")
	ErrDeleted  = errors.New("the subscription was deleted")
	ErrWorn     = errors.New("the record of its attempts has reached 1 MiB")
)

// Each attempt rewrites its delivery's row, so endless replays would slow every tenant.
const longestAttemptLog = 1 << 20

// Cancel ends a delivery if it is pending.
func (s *Store) Cancel(ctx context.Context, key webhook.DeliveryKey) error {
	return s.editDelivery(ctx, key, "delivery.canceled", func(c *change, d *webhook.Delivery) error {
		if d.Status == webhook.Pending {
			d.End(webhook.Canceled, webhook.ReasonCanceled, c.now)
		}
		return nil
	})
}

// ReplayDelivery makes a delivery due ahead of its subscription's others, with a new retry schedule.
func (s *Store) ReplayDelivery(ctx context.Context, key webhook.DeliveryKey) error {
	return s.editDelivery(ctx, key, "delivery.replayed", func(c *change, d *webhook.Delivery) error {
		switch sub := c.subscription(key.SubscriptionKey); {
		case sub == nil || sub.Status == webhook.Deleted:
			return ErrDeleted
		case sub.Status == webhook.Disabled:
			return ErrDisabled
		case c.isErased(key.Event()):
			return ErrErased
		case len(d.Attempts) >= longestAttemptLog:
			return ErrWorn
		case d.Status != webhook.Pending:
			if err := s.CheckRoom(c.tenants[key.TenantID]); err != nil {
				return err
			}
		}
		if d.FirstDue > max(c.now, d.Position) { // a scheduled event that is sent early takes its place in line now
			d.FirstDue = c.now
			c.Exec("UPDATE pombo_delivery_log SET first_due = $4 WHERE "+isDelivery, d.Position, d.TenantID, d.Number, d.FirstDue)
		}
		d.Restart(webhook.Retrying, 0)
		return nil
	})
}

// Dismiss cancels a delivery whose filter had failed, and has since been found not to want the event.
func (s *Store) Dismiss(ctx context.Context, key webhook.DeliveryKey) error {
	return s.editDelivery(ctx, key, "delivery.replayed", func(c *change, d *webhook.Delivery) error {
		dismiss(d, c.now)
		return nil
	})
}

func dismiss(d *webhook.Delivery, now webhook.Time) {
	if d.Reason == webhook.ReasonFilterFailed {
		d.End(webhook.Canceled, webhook.ReasonNotWanted, now)
		d.Error = ""
	}
}

func (s *Store) editDelivery(ctx context.Context, key webhook.DeliveryKey, action string, apply func(*change, *webhook.Delivery) error) error {
	return s.changeTenant(ctx, key.TenantID, func(c *change, _ *webhook.Tenant) error {
		edits := readEdits(c.Tx, isDelivery, keysOf([]webhook.DeliveryKey{key}))
		if len(edits) == 0 {
			return ErrNotFound
		}
		if err := apply(c, &edits[0].after); err != nil || edits[0].after.Revision == edits[0].before.Revision {
			return err
		}
		c.saveEdits(edits)
		d := edits[0].after
		return c.record(ctx, key.TenantID, audit.Action{Name: action, Subject: key.ID(), Hidden: !d.IsDue(d.FirstDue, c.now)})
	})
}

func (c *change) isErased(key webhook.EventKey) bool {
	return !c.Get("SELECT 1 FROM pombo_event_log WHERE "+isEvent+" AND size > 0", key.Position, key.TenantID).Scan(new(int))
}

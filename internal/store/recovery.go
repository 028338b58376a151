package store

import (
	"context"
	"errors"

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
	return s.editDelivery(ctx, key, func(c *change, d *webhook.Delivery) error {
		if d.Status == webhook.Pending {
			d.End(webhook.Canceled, webhook.ReasonCanceled, c.now)
		}
		return nil
	})
}

// ReplayDelivery makes a delivery due ahead of its subscription's others, with a new retry schedule.
func (s *Store) ReplayDelivery(ctx context.Context, key webhook.DeliveryKey) error {
	return s.editDelivery(ctx, key, func(c *change, d *webhook.Delivery) error {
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
		d.Restart(webhook.Retrying, 0)
		return nil
	})
}

func (s *Store) editDelivery(ctx context.Context, key webhook.DeliveryKey, apply func(*change, *webhook.Delivery) error) error {
	return s.changeTenant(ctx, key.TenantID, func(c *change, _ *webhook.Tenant) error {
		edits := c.edit(isDelivery, keysOf([]webhook.DeliveryKey{key}))
		if len(edits) == 0 {
			return ErrNotFound
		}
		if err := apply(c, &edits[0].after); err != nil {
			return err
		}
		c.saveEdits(edits)
		return nil
	})
}

func (c *change) isErased(key webhook.EventKey) bool {
	return !c.Get("SELECT 1 FROM pombo_event_log WHERE "+isEvent+" AND size > 0", key.Position, key.TenantID).Scan(new(int))
}

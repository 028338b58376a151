package store

import (
	"context"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// EndFailures takes a successful test as the end of a subscription's run of failures.
func (s *Store) EndFailures(ctx context.Context, tested *webhook.Subscription) error {
	return s.changeTenant(ctx, tested.TenantID, func(c *change, _ *webhook.Tenant) error {
		sub := c.subscription(tested.SubscriptionKey)
		if sub == nil || sub.Status.Closed() || sub.Reset != tested.Reset || !sub.Health.LatestFailed() {
			return nil
		}
		health := sub.Health.Cleared()
		health.HeldUntil = sub.Health.HeldUntil // the endpoint asked for that itself
		health.AddSuccess(c.now)
		c.setStatus(sub, sub.Status)
		c.setHealth(sub, health)
		sub.Reset = sub.Version
		return nil
	})
}

// catchUp restarts some of the deliveries that used up their retries in a run of failures that has ended.
func (c *change) catchUp(sub *webhook.Subscription) {
	if sub.CatchUpTo == 0 {
		return
	}
	var key sqldb.Inputs
	if !sub.Status.Closed() {
		key.Add(sub.TenantID, sub.Number, sub.CatchUpTo, reviewStep)
	}
	edits := readEdits(c.Tx, "tenant = $1 AND subscription = $2 AND catch_up = 1 AND finished <= $3 ORDER BY position LIMIT $4", key)
	for i := range edits {
		d := &edits[i].after
		d.Restart(webhook.Untried, min(d.FirstDue, c.now))
		d.CatchUp = webhook.CaughtUp
	}
	if c.saveEdits(edits); len(edits) < reviewStep {
		sub.CatchUpTo = 0
	}
}

package store

import (
	"context"
	"time"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

const (
	drainStep      = 500
	reviewsPerStep = 20
	deletedRecheck = time.Hour
)

// nextReview returns when ReviewSubscriptions next has work for a subscription, or zero.
func nextReview(sub *webhook.Subscription, now webhook.Time) webhook.Time {
	switch {
	case sub.Status.Closed() && sub.Pending > 0:
		return now
	case sub.UnreportedFailures > 0:
		return sub.NextReport
	case sub.Status == webhook.Deleted && sub.StatusSince == now:
		return now
	case sub.Status == webhook.Deleted:
		return now.Add(deletedRecheck)
	}
	return 0
}

// ReviewSubscriptions takes one step of the background work on subscriptions. It
// ends the deliveries of closed ones, reports failures, and removes deleted ones
// that have no history left. It reports whether it found any such work.
func (s *Store) ReviewSubscriptions(ctx context.Context) (found bool, err error) {
	due, err := read(ctx, s, func(tx *sqldb.Tx) (keys []webhook.SubscriptionKey) {
		for row := range tx.Query("SELECT tenant, number FROM pombo_subscriptions WHERE review_at > 0 AND review_at <= $1 ORDER BY review_at LIMIT $2", s.Now(), reviewsPerStep) {
			var key webhook.SubscriptionKey
			row.Scan(&key.TenantID, &key.Number)
			keys = append(keys, key)
		}
		return keys
	})
	for i := 0; i < len(due) && err == nil; i++ {
		err = s.change(ctx, []webhook.TenantID{due[i].TenantID}, func(c *change) error {
			if sub := c.subscription(due[i]); sub != nil {
				c.drain(sub)
				c.reportFailures(sub)
				c.removeIfSpent(sub)
			}
			return nil
		})
	}
	return len(due) > 0, err
}

// drain ends some of the pending deliveries of a disabled or deleted subscription.
func (c *change) drain(sub *webhook.Subscription) {
	if !sub.Status.Closed() || sub.Pending == 0 {
		return
	}
	status, reason := webhook.Canceled, webhook.ReasonSubscriptionDeleted
	if sub.Status == webhook.Disabled {
		status, reason = webhook.Failed, webhook.ReasonSubscriptionDisabled
	}
	var key sqldb.Inputs
	key.Add(sub.TenantID, sub.Number, drainStep)
	edits := c.edit("status = 'pending' AND tenant = $1 AND subscription = $2 ORDER BY position LIMIT $3", key)
	for i := range edits {
		edits[i].after.End(status, reason, c.now)
	}
	c.saveEdits(edits)
}

func (c *change) removeIfSpent(sub *webhook.Subscription) {
	if sub.Status != webhook.Deleted || sub.UnreportedFailures > 0 {
		return
	}
	var statuses sqldb.Inputs
	for _, status := range webhook.Statuses {
		statuses.Add(status, sub.TenantID, sub.Number)
	}
	for range c.QueryEach("SELECT 1 FROM pombo_delivery_log WHERE status = $1 AND tenant = $2 AND subscription = $3 ORDER BY position LIMIT 1", statuses) {
		return
	}
	c.Exec("DELETE FROM pombo_subscriptions WHERE tenant = $1 AND number = $2", sub.TenantID, sub.Number)
	delete(c.subscriptions, sub.SubscriptionKey)
}

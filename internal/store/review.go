package store

import (
	"context"
	"time"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

const (
	reviewStep     = 500 // deliveries
	reviewsPerStep = 20
	deletedRecheck = time.Hour
)

// nextReview returns when ReviewSubscriptions next has work for a subscription, or zero.
func nextReview(sub *webhook.Subscription, now webhook.Time) (next webhook.Time) {
	by := func(needed bool, at webhook.Time) {
		if needed && (next == 0 || at < next) {
			next = max(at, 1)
		}
	}
	by(sub.CatchUpTo != 0, now)
	by(sub.Status.Closed() && sub.Pending > 0, sub.DrainAt)
	by(sub.UnreportedFailures > 0, sub.NextReport)
	by(sub.LastFilterError != "", sub.FilterErrorEnds)
	by(sub.NextWarning != 0, sub.NextWarning)
	by(sub.Status == webhook.Deleted && sub.StatusSince == now, now)
	by(sub.Status == webhook.Deleted, now.Add(deletedRecheck))
	return next
}

// ReviewSubscriptions takes one step of the background work on subscriptions. It
// ends the deliveries of closed ones, goes on with catch-ups, raises notices, and
// removes deleted ones that have no history left. It returns those that it worked on.
func (s *Store) ReviewSubscriptions(ctx context.Context) ([]webhook.SubscriptionKey, error) {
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
				c.catchUp(sub)
				c.reportFailures(sub)
				c.warnOfCertificate(sub)
				if sub.FilterErrorEnds <= c.now {
					forgetFilterError(sub)
				}
				c.removeIfUnused(sub)
			}
			return nil
		})
	}
	return due, err
}

// drain ends some of the pending deliveries of a disabled or deleted subscription. A
// disabled one keeps those whose deliver_at is ahead, since it may be resumed by then.
func (c *change) drain(sub *webhook.Subscription) {
	if !sub.Status.Closed() || sub.Pending == 0 {
		return
	}
	status, reason, dueBy := webhook.Canceled, webhook.ReasonSubscriptionDeleted, webhook.Never
	if sub.Status == webhook.Disabled {
		status, reason, dueBy = webhook.Failed, webhook.ReasonSubscriptionDisabled, max(c.now, c.tenants[sub.TenantID].LastPosition)
	}
	// Blocked ones go first, or else the end of the one ahead would make each untried.
	var edits []edit
	for _, stage := range []webhook.Stage{webhook.Blocked, webhook.Retrying, webhook.Untried} {
		var key sqldb.Inputs
		if stage == webhook.Untried {
			key.Add(sub.TenantID, sub.Number, stage, dueBy, reviewStep-len(edits))
		} else {
			key.Add(sub.TenantID, sub.Number, stage, webhook.Never, reviewStep-len(edits))
		}
		edits = append(edits, readEdits(c.Tx, "tenant = $1 AND subscription = $2 AND stage = $3 AND stage <> '' AND due <= $4 ORDER BY due LIMIT $5", key)...)
	}
	for i := range edits {
		edits[i].after.End(status, reason, c.now)
	}
	c.saveEdits(edits)
	if sub.DrainAt = c.now; len(edits) < reviewStep {
		c.Get("SELECT due FROM pombo_delivery_log WHERE tenant = $1 AND subscription = $2 AND stage = 'untried' AND stage <> '' ORDER BY due LIMIT 1",
			sub.TenantID, sub.Number).Scan(&sub.DrainAt)
	}
}

// removeIfUnused removes a deleted subscription once it has no deliveries left, and no failures to report.
func (c *change) removeIfUnused(sub *webhook.Subscription) {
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
	c.Exec("DELETE FROM pombo_past_settings WHERE tenant = $1 AND number = $2", sub.TenantID, sub.Number)
	c.Exec("DELETE FROM pombo_subscriptions WHERE tenant = $1 AND number = $2", sub.TenantID, sub.Number)
	delete(c.subscriptions, sub.SubscriptionKey)
}

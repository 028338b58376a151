package store

import (
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// An edit is a delivery before and after a change. A new one has no status before.
type edit struct {
	before, after webhook.Delivery
	heirs         int // how many to unblock if it finishes; at least one is
}

// readEdits reads the deliveries that a query selects, and returns them ready to be changed.
func readEdits(tx *sqldb.Tx, where string, inputs sqldb.Inputs) (edits []edit) {
	for _, row := range tx.QueryEach("SELECT "+deliveryColumns+" FROM pombo_delivery_log WHERE "+where, inputs) {
		d := scanDelivery(row)
		edits = append(edits, edit{before: d, after: d})
	}
	return edits
}

// pendingAdded is 1 if the edit makes its delivery pending, and -1 if it finishes it.
func (e *edit) pendingAdded() int {
	switch was, is := e.before.Status == webhook.Pending, e.after.Status == webhook.Pending; {
	case is && !was:
		return 1
	case was && !is:
		return -1
	}
	return 0
}

// saveEdits writes deliveries with all that follows from their new state: the counters,
// the usage, the notices of failure, and the release of ordering keys. It skips any delivery that
// is no longer as it was before its edit, which cannot happen to one read in this change.
func (c *change) saveEdits(edits []edit) (saved, skipped []edit) {
	pending, blocked := c.askPending(edits), c.askBlocked(edits)
	saved, skipped = c.writeEdits(edits)
	var finished []edit
	for _, e := range saved {
		tenant := c.tenants[e.after.TenantID]
		if tenant.Stored += int64(len(e.after.Attempts) - len(e.before.Attempts)); e.before.Status == "" {
			tenant.Stored += storedPerDelivery
		}
		tenant.Backlog += e.after.Backlog() - e.before.Backlog()
		if c.addPending(e.after.SubscriptionKey, e.pendingAdded()); e.pendingAdded() < 0 {
			finished = append(finished, e)
		}
		c.countUsage(e)
	}
	c.recountEvents(saved, pending)
	c.unblockAfter(finished, blocked)
	c.countReplayed(finished)
	for _, e := range finished {
		if e.after.Status == webhook.Failed {
			c.countFailure(e.after.SubscriptionKey)
		}
	}
	return saved, skipped
}

func (c *change) writeEdits(edits []edit) (saved, skipped []edit) {
	var added []webhook.Delivery
	var updates sqldb.Inputs
	for _, e := range edits {
		if d := e.after; e.before.Status == "" {
			added = append(added, d)
		} else {
			updates.Add(d.Position, d.TenantID, d.Number, d.Status, d.Stage, d.Due, d.Reason, d.Finished,
				d.Round, d.AttemptCount, d.Revision, d.Attempts, e.before.AttemptCount, e.before.Revision, d.CatchUp, d.Replay, []byte(d.Error))
		}
	}
	insertDeliveries(c.Tx, added)
	changed := c.UpdateEach(`UPDATE pombo_delivery_log SET status = $4, stage = $5, due = $6, reason = $7, finished = $8,
		round = $9, attempt_count = $10, revision = $11, attempts = $12, catch_up = $15, replay = $16, error = $17 WHERE `+isDelivery+" AND attempt_count = $13 AND revision = $14", updates)

	saved = make([]edit, 0, len(edits))
	for _, e := range edits {
		written := true
		if e.before.Status != "" {
			written, changed = changed[0], changed[1:]
		}
		if written {
			saved = append(saved, e)
		} else {
			skipped = append(skipped, e)
		}
	}
	return saved, skipped
}

// askPending counts the pending deliveries of each event for which the edits may change that number.
func (c *change) askPending(edits []edit) map[webhook.EventKey]int {
	var events []webhook.EventKey
	pending := make(map[webhook.EventKey]int, len(edits))
	for i := range edits {
		key := edits[i].after.Event()
		if _, listed := pending[key]; !listed && edits[i].pendingAdded() != 0 {
			pending[key], events = 0, append(events, key)
		}
	}
	c.Ask("SELECT COUNT(*) FROM pombo_delivery_log WHERE "+isEvent+" AND finished = 0", inputsOf(events), func(i int, row sqldb.Row) {
		var count int
		row.Scan(&count)
		pending[events[i]] = count
	})
	return pending
}

// recountEvents adds an event to its tenant's backlog when it gets its first pending
// delivery, and takes it out when it loses its last. pending is from before the edits.
func (c *change) recountEvents(edits []edit, pending map[webhook.EventKey]int) {
	for i := range edits {
		d := &edits[i].after
		before := pending[d.Event()]
		after := before + edits[i].pendingAdded()
		pending[d.Event()] = after
		c.tenants[d.TenantID].Backlog += int64((min(after, 1) - min(before, 1)) * (d.Size + webhook.BacklogPerEvent))
	}
}

package store

import (
	"slices"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// Block sets a delivery aside until an earlier one with its ordering key has finished.
type Block struct {
	Waiting
	Behind webhook.Position
}

// block marks deliveries as blocked. It skips one if it has changed since it was read, or if the one
// ahead of it has finished, since nothing would then unblock it.
func (c *change) block(blocks []Block) {
	var ahead, blocked sqldb.Inputs
	blocks = slices.DeleteFunc(slices.Clone(blocks), func(b Block) bool { return c.isBeingErased(b.TenantID) })
	for _, b := range blocks {
		ahead.Add(b.Behind, b.TenantID, b.Number)
	}
	for i := range c.QueryEach("SELECT 1 FROM pombo_delivery_log WHERE "+isDelivery+" AND finished = 0", ahead) {
		blocked.Add(blocks[i].Position, blocks[i].TenantID, blocks[i].Number, blocks[i].Stage, blocks[i].Due)
	}
	c.ExecEach("UPDATE pombo_delivery_log SET stage = 'blocked' WHERE "+isDelivery+" AND stage || '' = $4 AND due = $5", blocked)
}

// askBlocked finds which subscriptions have a blocked delivery, among those for which the edits
// finish one. Most have none, which one lookup each shows.
func (c *change) askBlocked(edits []edit) map[webhook.SubscriptionKey]bool {
	var keys []webhook.SubscriptionKey
	var inputs sqldb.Inputs
	blocked := map[webhook.SubscriptionKey]bool{}
	for i := range edits {
		key := edits[i].after.SubscriptionKey
		switch _, listed := blocked[key]; {
		case edits[i].after.Stage == webhook.Blocked:
			blocked[key] = true // the lookup comes before the edits, and would miss it
		case !listed && edits[i].pendingAdded() < 0:
			blocked[key], keys = false, append(keys, key)
			inputs.Add(key.TenantID, key.Number)
		}
	}
	c.Ask("SELECT 1 FROM pombo_delivery_log WHERE tenant = $1 AND subscription = $2 AND stage = 'blocked' AND stage <> '' ORDER BY due LIMIT 1",
		inputs, func(i int, _ sqldb.Row) { blocked[keys[i]] = true })
	return blocked
}

// unblockAfter passes the ordering key of each finished delivery on: the earliest
// delivery that is blocked on that key becomes untried again, or several for a batch.
func (c *change) unblockAfter(finished []edit, blocked map[webhook.SubscriptionKey]bool) {
	type line struct {
		webhook.SubscriptionKey
		keyHash int64
	}
	counts := map[line]int{}
	for _, e := range finished {
		if blocked[e.after.SubscriptionKey] {
			counts[line{e.after.SubscriptionKey, e.after.KeyHash}] = max(1, e.heirs)
		}
	}
	var lines, heirs sqldb.Inputs
	for l, count := range counts {
		lines.Add(l.TenantID, l.Number, l.keyHash, count)
	}
	const firstBlocked = `SELECT position FROM pombo_delivery_log WHERE tenant = $1 AND subscription = $2 AND key_hash = $3
		AND ` + inKeyIndex + ` AND stage || '' = 'blocked' ORDER BY first_due, position LIMIT $4`
	for i, row := range c.QueryEach(firstBlocked, lines) {
		var heir webhook.Position
		row.Scan(&heir)
		heirs.Add(heir, lines[i][0], lines[i][1])
	}
	c.ExecEach("UPDATE pombo_delivery_log SET stage = 'untried', due = first_due WHERE "+isDelivery, heirs)
}

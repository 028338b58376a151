package store

import (
	"cmp"
	"context"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// This file has what a scheduler reads.

// Waiting is a pending delivery, with as much as it takes to choose what to send next.
type Waiting struct {
	webhook.DeliveryKey
	Stage    webhook.Stage
	Due      webhook.Time
	FirstDue webhook.Time
	KeyHash  int64
	Size     int
	Round    int
	// Behind is the position of the last earlier pending delivery with the same ordering key, or
	// zero. It is set only for an ordered subscription, and misses untried ones with no key.
	Behind webhook.Position
}

// WaitingQuery selects a subscription's first deliveries in one stage.
type WaitingQuery struct {
	webhook.SubscriptionKey
	Stage   webhook.Stage
	Ordered bool
	Limit   int
	// LatestBy, if it is set, selects instead the last that are due by that time, latest first.
	LatestBy webhook.Time
}

// inKeyIndex is the condition of the index by ordering key. Untried deliveries with no key
// are left out, which spares most deliveries the cost of that index.
const inKeyIndex = "(stage IN ('retrying', 'blocked') OR (stage = 'untried' AND key_hash <> 0))"

const waitingQuery = `SELECT position, due, first_due, key_hash, size, round,
		CASE WHEN $4 = 0 THEN 0 ELSE COALESCE((SELECT position FROM pombo_delivery_log
			WHERE tenant = d.tenant AND subscription = d.subscription AND key_hash = d.key_hash AND ` + inKeyIndex + `
			AND (first_due, position) < (d.first_due, d.position) ORDER BY first_due DESC, position DESC LIMIT 1), 0) END
	FROM pombo_delivery_log d WHERE tenant = $1 AND subscription = $2 AND stage = $3 AND stage <> ''
	AND due <= (SELECT CASE WHEN $3 = 'untried' AND gate < $6 THEN gate ELSE $6 END FROM pombo_subscriptions WHERE tenant = $1 AND number = $2)`

// Waiting answers each query, earliest due first. It includes deliveries that are
// not due yet, and those in flight. It leaves out those behind a replay's gate.
func (s *Store) Waiting(ctx context.Context, queries []WaitingQuery) ([][]Waiting, error) {
	return read(ctx, s, func(tx *sqldb.Tx) [][]Waiting {
		lists := make([][]Waiting, len(queries))
		for latest, order := range map[bool]string{false: " ORDER BY due, position LIMIT $5", true: " ORDER BY due DESC, position DESC LIMIT $5"} {
			var asked []int
			var inputs sqldb.Inputs
			for i, q := range queries {
				if latest == (q.LatestBy != 0) {
					asked = append(asked, i)
					inputs.Add(q.TenantID, q.Number, q.Stage, q.Ordered, q.Limit, cmp.Or(q.LatestBy, webhook.Never))
				}
			}
			for input, row := range tx.QueryEach(waitingQuery+order, inputs) {
				i := asked[input]
				w := Waiting{SubscriptionKey: queries[i].SubscriptionKey, Stage: queries[i].Stage}
				row.Scan(&w.Position, &w.Due, &w.FirstDue, &w.KeyHash, &w.Size, &w.Round, &w.Behind)
				lists[i] = append(lists[i], w)
			}
		}
		return lists
	})
}

// Current is a pending delivery as it is now. Its Stage is empty if it has finished.
type Current struct {
	webhook.Delivery
	Version int64 // of its subscription; zero if the delivery or the subscription is gone
	Gate    webhook.Time
}

// Current reads deliveries that are about to be sent. Nothing is sent without it, so
// a cancel or an edit holds once it is answered, and a repeated task does no harm.
func (s *Store) Current(ctx context.Context, keys []webhook.DeliveryKey) ([]Current, error) {
	return read(ctx, s, func(tx *sqldb.Tx) []Current {
		all := askCurrent(tx, keys)
		tx.Await()
		return all
	})
}

func askCurrent(tx *sqldb.Tx, keys []webhook.DeliveryKey) []Current {
	all := make([]Current, len(keys))
	tx.Ask(`SELECT d.key_hash, d.size, d.stage, d.due, d.round, d.attempt_count, d.revision, d.catch_up, d.replay, d.attempts, s.version, s.gate
		FROM pombo_delivery_log d JOIN pombo_subscriptions s ON s.tenant = d.tenant AND s.number = d.subscription
		WHERE d.position = $1 AND d.tenant = $2 AND d.subscription = $3`, keysOf(keys), func(i int, row sqldb.Row) {
		c := &all[i]
		c.DeliveryKey, c.Status = keys[i], webhook.Pending
		row.Scan(&c.KeyHash, &c.Size, &c.Stage, &c.Due, &c.Round, &c.AttemptCount, &c.Revision, &c.CatchUp, &c.Replay, (*[]byte)(&c.Attempts), &c.Version, &c.Gate)
	})
	return all
}

// Backlog is an active subscription that has pending deliveries.
type Backlog struct {
	webhook.SubscriptionKey
	Version     int64
	Pending     int
	EarliestDue webhook.Time // Never if all of them are blocked, or behind a replay's gate
}

// earliestDue is a column for a subscription s: the first due time in the two stages that
// wait for a time, or webhook.Never.
const earliestDue = `(SELECT COALESCE(MIN(due), 9007199254740992) FROM (
	SELECT MIN(due) AS due FROM pombo_delivery_log WHERE tenant = s.tenant AND subscription = s.number AND stage = 'retrying' AND stage <> '' UNION ALL
	SELECT MIN(due) FROM pombo_delivery_log WHERE tenant = s.tenant AND subscription = s.number AND stage = 'untried' AND stage <> '' AND due <= s.gate) AS firsts)`

// Backlogs returns those of one partition. It reads subscriptions, and never all waiting deliveries.
func (s *Store) Backlogs(ctx context.Context, partition Partition) ([]Backlog, error) {
	return read(ctx, s, func(tx *sqldb.Tx) (all []Backlog) {
		for row := range tx.Query("SELECT tenant, number, version, pending, "+earliestDue+` FROM pombo_subscriptions s
			WHERE pending > 0 AND status = 'active' AND tenant % $1 = $2`, partition.Of, partition.Number) {
			var b Backlog
			row.Scan(&b.TenantID, &b.Number, &b.Version, &b.Pending, &b.EarliestDue)
			all = append(all, b)
		}
		return all
	})
}

// HasUntried reports whether a subscription has an untried delivery that is due by a time.
func (s *Store) HasUntried(ctx context.Context, key webhook.SubscriptionKey, by webhook.Time) (bool, error) {
	lists, err := s.Waiting(ctx, []WaitingQuery{{SubscriptionKey: key, Stage: webhook.Untried, Limit: 1}})
	return err == nil && len(lists[0]) > 0 && lists[0][0].Due <= by, err
}

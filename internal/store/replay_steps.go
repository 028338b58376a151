package store

import (
	"context"
	"time"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// ReplayStep is the progress of a replay over some of its range.
type ReplayStep struct {
	After, Before webhook.Position // what is left of the range
	Scanned       int
	Last          bool
	Wanted        []*webhook.Event // each is queued if the replay still owes it
	Unwanted      []*webhook.Event // by the filter, which may have failed on them before
	FilterErrors  []FilterError
	Keep          time.Duration // how long the replay is kept if it ends with this step
}

// AdvanceReplay applies a step, unless another node has moved the replay on since it was read.
func (s *Store) AdvanceReplay(ctx context.Context, read *webhook.Replay, step ReplayStep) error {
	return s.changeTenant(ctx, read.TenantID, func(c *change, _ *webhook.Tenant) error {
		replay := replayByID(c.Tx, read.TenantID, read.ID)
		if replay == nil || replay.Status != webhook.ReplayRunning || replay.After != read.After {
			return nil
		}
		if sub := c.subscription(replay.SubscriptionKey); sub == nil || sub.Status.Closed() {
			replay.Status = webhook.ReplayStopped
		} else {
			replay.Queued += c.requeue(replay, step.Wanted) + c.judgeAgain(replay, step)
			replay.After, replay.Before, replay.Scanned = step.After, step.Before, replay.Scanned+step.Scanned
			if step.Last {
				replay.Status = webhook.ReplayCompleted
			}
		}
		if replay.Due = c.now; replay.Status != webhook.ReplayRunning {
			replay.Due = c.now.Add(step.Keep)
		}
		c.saveReplay(replay)
		return nil
	})
}

// requeue makes each event's delivery untried, in its old place ahead of newer ones.
func (c *change) requeue(replay *webhook.Replay, events []*webhook.Event) (queued int) {
	edits := owed(c.Tx, replay, events)
	for i := range edits {
		d := &edits[i].after
		// One that is scheduled for later is not the replay's to count, which would wait for it.
		if d.Restart(webhook.Untried, d.FirstDue); d.IsDue(d.Due, c.now) {
			d.Replay = replay.ID
			queued++
		}
	}
	c.saveEdits(edits)
	return queued
}

// owed returns the deliveries of those events that a replay has to send. It makes new ones where there are none.
func owed(tx *sqldb.Tx, replay *webhook.Replay, events []*webhook.Event) (edits []edit) {
	var keys sqldb.Inputs
	for _, event := range events {
		keys.Add(event.Position, event.TenantID, replay.Number)
	}
	existing := map[webhook.Position]edit{}
	for _, e := range readEdits(tx, isDelivery, keys) {
		existing[e.before.Position] = e
	}
	// An event may have expired or been erased since the caller read it.
	for i := range tx.QueryEach("SELECT 1 FROM pombo_event_log WHERE "+isEvent+" AND size > 0", keys) {
		e, found := existing[events[i].Position]
		if !found {
			e.after = webhook.NewDelivery(events[i], replay.Number)
		}
		if replay.Owes(e.before.Status) && len(e.before.Attempts) < longestAttemptLog {
			edits = append(edits, e)
		}
	}
	return edits
}

// CountOwed returns how many of the events a replay would queue.
func (s *Store) CountOwed(ctx context.Context, replay *webhook.Replay, events []*webhook.Event) (int, error) {
	return read(ctx, s, func(tx *sqldb.Tx) (count int) {
		for _, e := range owed(tx, replay, events) {
			if e.after.IsDue(e.after.FirstDue, s.Now()) {
				count++
			}
		}
		return count
	})
}

// judgeAgain records what the filter has made of a step's other events. It returns how many failed, which count as queued.
func (c *change) judgeAgain(replay *webhook.Replay, step ReplayStep) (failed int) {
	var edits []edit
	for _, e := range owed(c.Tx, replay, step.Unwanted) {
		if e.before.Reason == webhook.ReasonFilterFailed {
			dismiss(&e.after, c.now)
			edits = append(edits, e)
		}
	}
	for _, failure := range step.FilterErrors {
		for _, e := range owed(c.Tx, replay, []*webhook.Event{failure.Event}) {
			if failed++; e.before.Status == "" {
				edits = append(edits, edit{after: failure.delivery(c.now)})
			}
		}
	}
	c.saveEdits(edits)
	c.Exec("UPDATE pombo_replays SET failed = failed + $3 WHERE tenant = $1 AND id = $2", replay.TenantID, replay.ID, failed)
	return failed
}

// FailedEvents returns the next events of a replay that takes only failed deliveries. They have no data.
func (s *Store) FailedEvents(ctx context.Context, tenant *webhook.Tenant, r *webhook.Replay, before webhook.Time, limit int) ([]*webhook.Event, error) {
	return s.queryEvents(ctx, tenant, "SELECT "+eventColumns+` FROM (
		SELECT position AS failed FROM pombo_delivery_log WHERE status = 'failed' AND tenant = $1 AND subscription = $2 AND position > $3 AND position < $5
			AND (position >= $4 OR finished >= $4 AND finished < $5 OR first_due >= $4 AND first_due < $5) ORDER BY position LIMIT $6
		) AS wanted CROSS JOIN pombo_event_log WHERE position = failed AND tenant + 0 = $1 ORDER BY failed`,
		tenant.ID, r.Number, r.After, r.Since, before, limit)
}

// Replayable returns the subscriptions that a replay over all tenants may have to
// send to: those with a delivery that has failed since a time, or else all.
func (s *Store) Replayable(ctx context.Context, onlyFailed bool, since webhook.Time) ([]Subscription, error) {
	query, args := withSettings, []any{}
	if onlyFailed {
		query, args = query+` WHERE EXISTS (SELECT 1 FROM pombo_delivery_log d
			WHERE d.status = 'failed' AND d.tenant = s.tenant AND d.subscription = s.number AND (d.finished >= $1 OR d.first_due >= $1))`, []any{since}
	}
	return read(ctx, s, func(tx *sqldb.Tx) (found []Subscription) {
		for row := range tx.Query(query, args...) {
			found = append(found, scanWithSettings(tx, row))
		}
		return found
	})
}

// EarlierEvents returns the next events of a replay that were accepted before its range:
// those that fell due in the range, and those whose delivery failed in it. They have no data.
func (s *Store) EarlierEvents(ctx context.Context, tenant *webhook.Tenant, r *webhook.Replay, before webhook.Time, limit int) ([]*webhook.Event, error) {
	return s.queryEvents(ctx, tenant, "SELECT "+eventColumns+` FROM (
		SELECT * FROM (SELECT position AS earlier FROM pombo_event_log WHERE tenant = $1 AND deliver_at > position
			AND deliver_at >= $4 AND deliver_at < $5 AND position + 0 > $3 AND position + 0 < $4 ORDER BY position + 0 LIMIT $6) AS due
		UNION SELECT * FROM (SELECT position FROM pombo_delivery_log WHERE status = 'failed' AND tenant = $1 AND subscription = $2
			AND position > $3 AND position < $4 AND finished >= $4 AND finished < $5 ORDER BY position LIMIT $6) AS failed
		) AS wanted CROSS JOIN pombo_event_log WHERE position = earlier AND tenant + 0 = $1 ORDER BY earlier LIMIT $6`,
		tenant.ID, r.Number, r.After, r.Since, before, limit)
}

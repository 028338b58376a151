package store

import (
	"context"
	"errors"
	"time"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// MostReplays is how many replays a tenant keeps, so that its token cannot fill the database with them.
const MostReplays = 200

// ErrTooManyReplays refuses a replay while MostReplays are running.
var ErrTooManyReplays = errors.New("too many replays are running")

// StartReplay stores a new replay. Past MostReplays it takes the place of the one that ended first.
func (s *Store) StartReplay(ctx context.Context, replay *webhook.Replay) error {
	return s.changeTenant(ctx, replay.TenantID, func(c *change, tenant *webhook.Tenant) error {
		var count int
		if c.Get("SELECT COUNT(*) FROM pombo_replays WHERE tenant = $1", tenant.ID).Scan(&count); count >= MostReplays {
			var ended string
			if !c.Get("SELECT id FROM pombo_replays WHERE tenant = $1 AND status <> 'running' ORDER BY due LIMIT 1", tenant.ID).Scan(&ended) {
				return ErrTooManyReplays
			}
			c.Exec("DELETE FROM pombo_replays WHERE tenant = $1 AND id = $2", tenant.ID, ended)
		}
		c.saveReplay(replay)
		return nil
	})
}

// saveReplay also moves the subscription's gate to where its slowest gated replay has come.
func (c *change) saveReplay(replay *webhook.Replay) {
	upsertReplay(c.Tx, replay)
	if !replay.Gated {
		return
	}
	gate := webhook.Never
	for row := range c.Query("SELECT "+replayColumns+" FROM pombo_replays WHERE tenant = $1 AND subscription = $2 AND status = 'running'", replay.TenantID, replay.Number) {
		if other := scanReplay(c.Tx, row); other.Gated {
			gate = min(gate, other.After)
		}
	}
	if sub := c.subscription(replay.SubscriptionKey); sub != nil {
		sub.Gate = gate
	}
}

// Replay returns a replay, or nil if there is none.
func (s *Store) Replay(ctx context.Context, tenant webhook.TenantID, id string) (*webhook.Replay, error) {
	return read(ctx, s, func(tx *sqldb.Tx) *webhook.Replay { return replayByID(tx, tenant, id) })
}

func replayByID(tx *sqldb.Tx, tenant webhook.TenantID, id string) *webhook.Replay {
	for row := range tx.Query("SELECT "+replayColumns+" FROM pombo_replays WHERE tenant = $1 AND id = $2", tenant, id) {
		return scanReplay(tx, row)
	}
	return nil
}

// DueReplays returns the replays that are due for a step or for removal, longest due first.
func (s *Store) DueReplays(ctx context.Context) ([]*webhook.Replay, error) {
	return read(ctx, s, func(tx *sqldb.Tx) (due []*webhook.Replay) {
		for row := range tx.Query("SELECT "+replayColumns+" FROM pombo_replays WHERE due <= $1 ORDER BY due LIMIT 1000", s.Now()) {
			due = append(due, scanReplay(tx, row))
		}
		return due
	})
}

// PutOffReplay makes a running replay due after a wait.
func (s *Store) PutOffReplay(ctx context.Context, replay *webhook.Replay, wait time.Duration) error {
	return s.changeTenant(ctx, replay.TenantID, func(c *change, _ *webhook.Tenant) error {
		c.Exec("UPDATE pombo_replays SET due = $3 WHERE tenant = $1 AND id = $2 AND status = 'running'", replay.TenantID, replay.ID, c.now.Add(wait))
		return nil
	})
}

// RemoveReplay forgets a replay that has ended.
func (s *Store) RemoveReplay(ctx context.Context, replay *webhook.Replay) error {
	return s.changeTenant(ctx, replay.TenantID, func(c *change, _ *webhook.Tenant) error {
		c.Exec("DELETE FROM pombo_replays WHERE tenant = $1 AND id = $2", replay.TenantID, replay.ID)
		return nil
	})
}

// ReplayStep is the progress of a replay over some of its range.
type ReplayStep struct {
	After, Before webhook.Position // what is left of the range
	Scanned       int
	Last          bool
	Wanted        []*webhook.Event // each is queued if the replay still owes it
	Keep          time.Duration    // how long the replay is kept if it ends with this step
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
			replay.Queued += c.requeue(replay, step.Wanted)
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
	var keys sqldb.Inputs
	for _, event := range events {
		keys.Add(event.Position, event.TenantID, replay.Number)
	}
	existing := map[webhook.Position]edit{}
	for _, e := range c.edit(isDelivery, keys) {
		existing[e.before.Position] = e
	}
	var edits []edit
	// An event may have expired or been erased since the caller read it.
	for i := range c.QueryEach("SELECT 1 FROM pombo_event_log WHERE "+isEvent+" AND size > 0", keys) {
		e, found := existing[events[i].Position]
		if !found {
			e.after = webhook.NewDelivery(events[i], replay.Number)
		}
		if replay.Owes(e.before.Status) && len(e.before.Attempts) < longestAttemptLog {
			e.after.Restart(webhook.Untried, e.after.FirstDue)
			edits = append(edits, e)
		}
	}
	c.saveEdits(edits)
	return len(edits)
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

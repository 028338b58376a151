package store

import (
	"context"
	"errors"
	"time"

	"github.com/pombo/pombo/internal/audit"
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// MostReplays is how many replays a tenant keeps, so that its token cannot fill the database with them.
const MostReplays = 200

// ErrTooManyReplays refuses a replay while MostReplays are running.
var ErrTooManyReplays = errors.New("too many replays are running")

// StartReplay stores a new replay. Past MostReplays it takes the place of the one that ended first.
func (s *Store) StartReplay(ctx context.Context, replay *webhook.Replay, changes audit.Changes) error {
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
		return c.record(ctx, tenant.ID, audit.Action{Name: "replay.started", Subject: replay.ID, Changes: changes})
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

// Replays returns all of a tenant's replays.
func (s *Store) Replays(ctx context.Context, tenant webhook.TenantID) ([]*webhook.Replay, error) {
	return s.queryReplays(ctx, "tenant = $1", tenant)
}

// DueReplays returns the replays that are due for a step or for removal, longest due first.
func (s *Store) DueReplays(ctx context.Context) ([]*webhook.Replay, error) {
	return s.queryReplays(ctx, "due <= $1 ORDER BY due LIMIT 1000", s.Now())
}

func (s *Store) queryReplays(ctx context.Context, where string, arg any) ([]*webhook.Replay, error) {
	return read(ctx, s, func(tx *sqldb.Tx) (found []*webhook.Replay) {
		for row := range tx.Query("SELECT "+replayColumns+" FROM pombo_replays WHERE "+where, arg) {
			found = append(found, scanReplay(tx, row))
		}
		return found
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

// countReplayed adds finished deliveries to the outcomes of the replays that queued them.
func (c *change) countReplayed(finished []edit) {
	type replayKey struct {
		tenant webhook.TenantID
		id     string
	}
	counts := map[replayKey]webhook.Replay{}
	for _, e := range finished {
		if key := (replayKey{e.before.TenantID, e.before.Replay}); key.id != "" {
			count := counts[key]
			if e.after.Status == webhook.Succeeded {
				count.Succeeded++
			} else {
				count.Failed++
			}
			counts[key] = count
		}
	}
	for key, count := range counts {
		c.Exec("UPDATE pombo_replays SET succeeded = succeeded + $3, failed = failed + $4 WHERE tenant = $1 AND id = $2", key.tenant, key.id, count.Succeeded, count.Failed)
	}
}

package archive

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"slices"
	"time"

	"github.com/pombo/pombo/internal/store"
)

// Expire removes up to limit records that finished, and whose turn came, before
// a time, oldest first. First it calls note with each tenant's last place among
// them, and removes nothing if that fails.
func (a *Archive) Expire(ctx context.Context, before time.Time, limit int, note func(map[string]store.Place) error) (removed int, err error) {
	cutoff := store.PositionAt(before)
	var due []expiring
	// Most calls find nothing, and need not queue with the writers for that.
	if err := a.read(ctx, expiringQuery(cutoff, 1), collect(&due, (*expiring).fields)); err != nil || len(due) == 0 {
		return 0, err
	}
	err = a.write(ctx, func(ctx context.Context, c *change) error {
		due = nil
		if err := c.query(ctx, expiringQuery(cutoff, limit), collect(&due, (*expiring).fields)); err != nil {
			return err
		}
		last, positions := map[string]store.Place{}, map[string][]store.Position{}
		for _, e := range due {
			positions[e.tenant] = append(positions[e.tenant], e.place.Position)
			if e.place.Compare(last[e.tenant]) > 0 {
				last[e.tenant] = e.place
			}
		}
		if err := note(last); err != nil {
			return err
		}
		for tenant := range positions {
			if err := c.remove(ctx, tenant, positions[tenant]); err != nil {
				return err
			}
		}
		_, err := c.exec(ctx, newQuery("DELETE FROM pombo_erasures WHERE up_to < ?", int64(min(cutoff, store.PositionAt(time.Now().Add(-time.Hour))))))
		return err
	})
	if err != nil {
		return 0, err
	}
	return len(due), nil
}

type expiring struct {
	tenant string
	place  store.Place
}

func (e *expiring) fields() []any { return []any{&e.tenant, &e.place.Turn, &e.place.Position} }

func expiringQuery(cutoff store.Position, limit int) query {
	return newQuery("SELECT tenant, COALESCE(turn, position), position FROM pombo_events WHERE idle_since < ? ORDER BY idle_since LIMIT ?", int64(cutoff), limit)
}

// Erase removes up to limit of a tenant's records, up to a position. From then
// on Put passes over any of them.
func (a *Archive) Erase(ctx context.Context, tenant string, upTo store.Position, limit int) (removed int, err error) {
	var positions []store.Position
	err = a.write(ctx, func(ctx context.Context, c *change) error {
		_, err := c.exec(ctx, newQuery(`INSERT INTO pombo_erasures VALUES (?, ?) ON CONFLICT (tenant_hash)
			DO UPDATE SET up_to = excluded.up_to WHERE pombo_erasures.up_to < excluded.up_to`, []byte(hashOf(tenant)), int64(upTo)))
		if err != nil {
			return err
		}
		oldest := eventsQuery(store.EventQuery{Tenant: tenant, To: upTo, OldestFirst: true, Limit: limit})
		if err := c.query(ctx, oldest, collect(&positions, positionField)); err != nil {
			return err
		}
		c.erased = len(positions) < limit // once, after the last step
		return c.remove(ctx, tenant, positions)
	})
	if err != nil {
		return 0, err
	}
	return len(positions), nil
}

// hashOf stands for an erased tenant, whose name must go too.
func hashOf(tenant string) string {
	hash := sha256.Sum256([]byte(tenant))
	return string(hash[:])
}

// withoutErased drops the records that Erase has been told to remove.
func (c *change) withoutErased(ctx context.Context, records []*store.Record) ([]*store.Record, error) {
	oldest := store.LastPosition
	for _, r := range records {
		oldest = min(oldest, r.Event.Position)
	}
	erased := map[string]store.Position{}
	err := c.query(ctx, newQuery("SELECT tenant_hash, up_to FROM pombo_erasures WHERE up_to >= ?", int64(oldest)), func(row *sql.Rows) error {
		var hash string
		var upTo store.Position
		err := row.Scan(&hash, &upTo)
		erased[hash] = upTo
		return err
	})
	if len(erased) == 0 {
		return records, err
	}
	return slices.DeleteFunc(records, func(r *store.Record) bool { return r.Event.Position <= erased[hashOf(r.Event.Tenant)] }), err
}

// remove deletes events with their deliveries.
func (c *change) remove(ctx context.Context, tenant string, positions []store.Position) error {
	for step := range slices.Chunk(positions, listStep) {
		removed, err := c.exec(ctx, c.onRows("DELETE", eventsAt(tenant, step)))
		if err != nil {
			return err
		}
		c.added -= removed
		for code := range finalStatuses {
			if _, err := c.exec(ctx, c.onRows("DELETE", deliveriesAt(tenant, code, step))); err != nil {
				return err
			}
		}
	}
	return nil
}

func deliveriesAt(tenant string, statusCode int, positions []store.Position) lookup {
	return lookupOf("pombo_deliveries", ofTenant(tenant).then("AND status = ?", statusCode), positions)
}

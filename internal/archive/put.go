package archive

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"github.com/pombo/pombo/internal/store"
)

// Put makes whole records durable, all or none. Each replaces any copy whose
// Finished is not later than its own, but never brings back erased data.
func (a *Archive) Put(ctx context.Context, records []*store.Record) error {
	if len(records) == 0 {
		return nil
	}
	return a.write(ctx, func(ctx context.Context, c *change) error {
		records, err := c.withoutErased(ctx, latestCopies(records))
		if err != nil {
			return err
		}
		for step := range slices.Chunk(records, c.rowsPerStatement) {
			if err := c.put(ctx, step); err != nil {
				return err
			}
		}
		return nil
	})
}

// version orders the copies of one event.
func version(r *store.Record) int64 {
	if r.Event.Erased {
		return 2*int64(r.Finished) + 1
	}
	return 2 * int64(r.Finished)
}

// latestCopies returns one record for each event, in the order of the indexes,
// so that each of their pages is visited once.
func latestCopies(records []*store.Record) []*store.Record {
	byEvent := func(a, b *store.Record) int {
		return cmp.Or(cmp.Compare(a.Event.Tenant, b.Event.Tenant), cmp.Compare(a.Event.Position, b.Event.Position))
	}
	sorted := slices.SortedFunc(slices.Values(records), func(a, b *store.Record) int {
		return cmp.Or(byEvent(a, b), cmp.Compare(version(b), version(a)))
	})
	return slices.CompactFunc(sorted, func(a, b *store.Record) bool { return byEvent(a, b) == 0 })
}

// put looks for earlier copies only once an insert has met one, which is rare.
func (c *change) put(ctx context.Context, records []*store.Record) error {
	added, err := c.insertEvents(ctx, records)
	if err == nil && added < int64(len(records)) {
		if records, err = c.makeWay(ctx, records); err == nil {
			_, err = c.insertEvents(ctx, records)
		}
	}
	if err != nil {
		return err
	}
	return c.insertDeliveries(ctx, records)
}

// makeWay removes the copies that the records replace, and returns those records.
func (c *change) makeWay(ctx context.Context, records []*store.Record) (newer []*store.Record, err error) {
	byTenant := map[string][]store.Position{}
	for _, r := range records {
		byTenant[r.Event.Tenant] = append(byTenant[r.Event.Tenant], r.Event.Position)
	}
	for tenant, positions := range byTenant {
		held, err := c.versions(ctx, tenant, positions)
		if err != nil {
			return nil, err
		}
		var replaced []store.Position
		for _, r := range records {
			if r.Event.Tenant == tenant && version(r) >= held[r.Event.Position] {
				newer, replaced = append(newer, r), append(replaced, r.Event.Position)
				c.erased = c.erased || r.Event.Erased
			}
		}
		if err := c.remove(ctx, tenant, replaced); err != nil {
			return nil, err
		}
	}
	return newer, nil
}

func (c *change) versions(ctx context.Context, tenant string, positions []store.Position) (map[store.Position]int64, error) {
	held := map[store.Position]int64{}
	q := c.onRows("SELECT position, version", eventsAt(tenant, positions))
	return held, c.query(ctx, q, func(row *sql.Rows) error {
		var position store.Position
		var version int64
		err := row.Scan(&position, &version)
		held[position] = version
		return err
	})
}

func (c *change) insertEvents(ctx context.Context, records []*store.Record) (added int64, err error) {
	const columns = 9
	values := make([]any, 0, columns*len(records))
	for _, r := range records {
		e := r.Event
		description, data := r.Pack()
		var turn any
		if e.DeliverAt != 0 {
			turn = int64(e.Place().Turn)
		}
		idleSince := max(store.PositionAt(r.Finished.Time()), e.Place().Turn)
		values = append(values, []byte(e.Tenant), int64(e.Position), []byte(e.Type), orNull([]byte(e.CallerID)), turn,
			version(r), int64(idleSince), description, orNull(data))
	}
	added, err = c.insert(ctx, "pombo_events", columns, values)
	c.added += added
	return added, err
}

func orNull(value []byte) any {
	if len(value) == 0 {
		return nil
	}
	return value
}

// insertDeliveries leaves out pending ones. A record has any only if a replay
// raced its move, and then Redis keeps the true copy.
func (c *change) insertDeliveries(ctx context.Context, records []*store.Record) error {
	const columns = 5
	values := make([]any, 0, columns*len(records))
	for _, r := range records {
		for _, d := range r.Deliveries {
			if code := slices.Index(finalStatuses, d.Status); code >= 0 {
				values = append(values, []byte(r.Event.Tenant), int64(code), int64(r.Event.Position), int64(d.Lane), []byte(d.Subscription))
			}
		}
	}
	_, err := c.insert(ctx, "pombo_deliveries", columns, values)
	return err
}

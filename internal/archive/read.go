package archive

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/pombo/pombo/internal/store"
)

// finalStatuses are those that lists find here. The index of one is its code in the table.
var finalStatuses = []store.Status{store.StatusSucceeded, store.StatusFailed, store.StatusCanceled}

// Events returns the positions that q selects.
func (a *Archive) Events(ctx context.Context, q store.EventQuery) (positions []store.Position, err error) {
	err = a.read(ctx, eventsQuery(q), collect(&positions, positionField))
	return positions, err
}

func positionField(p *store.Position) []any { return []any{p} }

func eventsQuery(q store.EventQuery) query {
	events := newQuery("SELECT position FROM pombo_events WHERE tenant = ? AND position BETWEEN ? AND ?", []byte(q.Tenant), int64(q.From), int64(q.To))
	if q.Type != "" {
		events = events.then("AND type = ?", []byte(q.Type))
	}
	if q.OldestFirst {
		return events.then("ORDER BY position LIMIT ?", q.Limit)
	}
	return events.then("ORDER BY position DESC LIMIT ?", q.Limit)
}

// Deliveries returns the keys that q selects, newest first.
func (a *Archive) Deliveries(ctx context.Context, q store.DeliveryQuery) (keys []store.DeliveryKey, err error) {
	if q.Status != "" && !slices.Contains(finalStatuses, q.Status) {
		return nil, nil
	}
	err = a.read(ctx, deliveriesQuery(q), collect(&keys, func(k *store.DeliveryKey) []any { return []any{&k.Position, &k.Lane} }))
	return keys, err
}

// deliveriesQuery merges a page of each status, which spares two more indexes.
// As one statement, it cannot miss a delivery whose status changes meanwhile.
func deliveriesQuery(q store.DeliveryQuery) query {
	const newest = "ORDER BY position DESC, lane DESC LIMIT ?"
	var pages []string
	var values []any
	for code, status := range finalStatuses {
		if q.Status != "" && q.Status != status {
			continue
		}
		page := newQuery("SELECT position, lane FROM pombo_deliveries WHERE tenant = ? AND status = ? AND position >= ? AND (position, lane) < (?, ?)",
			[]byte(q.Tenant), code, int64(q.From), int64(q.Before.Position), q.Before.Lane)
		if q.Subscription != "" {
			page = page.then("AND subscription = ?", []byte(q.Subscription))
		}
		page = page.then(newest, q.Limit)
		pages, values = append(pages, "SELECT * FROM ("+page.text+") AS page"), append(values, page.values...)
	}
	return query{strings.Join(pages, " UNION ALL "), values}.then(newest, q.Limit)
}

// Scheduled returns, in order, up to limit places after the given one that
// scheduled events hold and whose turn is at most until.
func (a *Archive) Scheduled(ctx context.Context, tenant string, after store.Place, until store.Position, limit int) (places []store.Place, err error) {
	err = a.read(ctx, scheduledQuery(tenant, after, until, limit), collect(&places, func(p *store.Place) []any { return []any{&p.Turn, &p.Position} }))
	return places, err
}

func scheduledQuery(tenant string, after store.Place, until store.Position, limit int) query {
	return newQuery("SELECT turn, position FROM pombo_events WHERE tenant = ? AND (turn, position) > (?, ?) AND turn <= ? ORDER BY turn, position LIMIT ?",
		[]byte(tenant), int64(after.Turn), int64(after.Position), int64(until), limit)
}

// Positions returns the position of each id that a caller chose, or zero. An id
// that was used again after its tenant was erased gets the later one.
func (a *Archive) Positions(ctx context.Context, tenant string, ids []string) ([]store.Position, error) {
	found := map[string]store.Position{}
	for step := range slices.Chunk(ids, listStep) {
		err := a.read(ctx, a.onRows("SELECT caller_id, position", eventsNamed(tenant, step)), func(row *sql.Rows) error {
			var id string
			var position store.Position
			err := row.Scan(&id, &position)
			found[id] = max(found[id], position)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return pick(found, ids), nil
}

func eventsNamed(tenant string, ids []string) lookup {
	l := lookup{table: "pombo_events", scope: ofTenant(tenant), column: "caller_id", columnType: "BYTEA"}
	for _, id := range ids {
		l.values = append(l.values, []byte(id))
	}
	return l
}

// Load returns the records at positions, in their order, with nil for those
// that are not here. Their deliveries always come with them.
func (a *Archive) Load(ctx context.Context, tenant string, positions []store.Position, parts store.Parts) ([]*store.Record, error) {
	found, columns := map[store.Position]*store.Record{}, "position, description, NULL"
	if parts.Data {
		columns = "position, description, data"
	}
	for step := range slices.Chunk(positions, listStep) {
		err := a.read(ctx, a.onRows("SELECT "+columns, eventsAt(tenant, step)), func(row *sql.Rows) error {
			var position store.Position
			var description, data []byte
			err := row.Scan(&position, &description, &data)
			if err == nil {
				found[position], err = store.Unpack(tenant, position, description, data)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return pick(found, positions), nil
}

func eventsAt(tenant string, positions []store.Position) lookup {
	return lookupOf("pombo_events", ofTenant(tenant), positions)
}

func pick[K comparable, V any](found map[K]V, keys []K) []V {
	values := make([]V, len(keys))
	for i, key := range keys {
		values[i] = found[key]
	}
	return values
}

package store

import (
	"context"
	"slices"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

const (
	// isEvent selects an event, or its deliveries, by the inputs that inputsOf returns.
	isEvent = "position = $1 AND tenant = $2"
	// The last condition lets the planner use the partial index.
	hasCallerID = "tenant = $1 AND caller_id = $2 AND caller_id <> ''"
)

func inputsOf(events []webhook.EventKey) sqldb.Inputs {
	keys := make(sqldb.Inputs, 0, len(events))
	for _, key := range events {
		keys.Add(key.Position, key.TenantID)
	}
	return keys
}

// ScheduledEvents returns the events that were published for a later time, in the
// order of their places: those after one place that fall due by a time.
func (s *Store) ScheduledEvents(ctx context.Context, tenant *webhook.Tenant, after webhook.Place, until webhook.Time, limit int) ([]*webhook.Event, error) {
	return s.queryEvents(ctx, tenant, "SELECT "+eventColumns+` FROM pombo_event_log
		WHERE tenant = $1 AND deliver_at > position AND (deliver_at, position) > ($2, $3) AND deliver_at <= $4
		ORDER BY deliver_at, position LIMIT $5`, tenant.ID, after.Due, after.Position, until, limit)
}

func (s *Store) queryEvents(ctx context.Context, tenant *webhook.Tenant, query string, args ...any) ([]*webhook.Event, error) {
	return read(ctx, s, func(tx *sqldb.Tx) []*webhook.Event { return scanEvents(tx, tenant, query, args...) })
}

func scanEvents(tx *sqldb.Tx, tenant *webhook.Tenant, query string, args ...any) (events []*webhook.Event) {
	for row := range tx.Query(query, args...) {
		events = append(events, scanEvent(row, tenant.Name))
	}
	return events
}

// EventsByID returns those of a tenant's events that have one of the ids, without their data.
func (s *Store) EventsByID(ctx context.Context, tenant *webhook.Tenant, ids []string) (map[string]*webhook.Event, error) {
	var named, generated sqldb.Inputs
	for _, id := range ids {
		named.Add(tenant.ID, id)
		if position, ok := webhook.PositionIn(id); ok {
			generated.Add(position, tenant.ID)
		}
	}
	return read(ctx, s, func(tx *sqldb.Tx) map[string]*webhook.Event {
		found := map[string]*webhook.Event{}
		for where, inputs := range map[string]sqldb.Inputs{hasCallerID: named, isEvent: generated} {
			for _, row := range tx.QueryEach("SELECT "+eventColumns+" FROM pombo_event_log WHERE "+where, inputs) {
				if event := scanEvent(row, tenant.Name); slices.Contains(ids, event.ID()) {
					found[event.ID()] = event
				}
			}
		}
		return found
	})
}

// EventsByKey returns those of the events that are stored, without their data.
func (s *Store) EventsByKey(ctx context.Context, keys []webhook.EventKey) (map[webhook.EventKey]*webhook.Event, error) {
	return s.eventsByKey(ctx, keys, "NULL")
}

// WholeEvents returns those of the events that are stored, with their data.
func (s *Store) WholeEvents(ctx context.Context, keys []webhook.EventKey) (map[webhook.EventKey]*webhook.Event, error) {
	return s.eventsByKey(ctx, keys, "data")
}

func (s *Store) eventsByKey(ctx context.Context, keys []webhook.EventKey, dataColumn string) (map[webhook.EventKey]*webhook.Event, error) {
	query := "SELECT " + eventColumns + ", (SELECT name FROM pombo_tenants WHERE id = tenant), " + dataColumn + " FROM pombo_event_log WHERE " + isEvent
	return read(ctx, s, func(tx *sqldb.Tx) map[webhook.EventKey]*webhook.Event {
		found := make(map[webhook.EventKey]*webhook.Event, len(keys))
		for _, row := range tx.QueryEach(query, inputsOf(keys)) {
			var tenant string
			var data []byte
			event := scanEvent(row, "", &tenant, &data)
			event.Tenant, event.Compressed = tenant, data
			found[event.EventKey] = event
		}
		return found
	})
}

// pageBytes is about the most data that WithData loads in one call.
const pageBytes = 16 << 20

// WithData loads the data of as many of the events as fit in a page, in order. It
// returns how many that covers, and those of them that are still stored.
func (s *Store) WithData(ctx context.Context, events []*webhook.Event) (covered int, whole []*webhook.Event, err error) {
	var keys []webhook.EventKey
	for size := 0; len(keys) < len(events) && size <= pageBytes; {
		size += events[len(keys)].Size
		keys = append(keys, events[len(keys)].EventKey)
	}
	found, err := s.WholeEvents(ctx, keys)
	for _, key := range keys {
		if found[key] != nil {
			whole = append(whole, found[key])
		}
	}
	return len(keys), whole, err
}

package store

import (
	"context"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// This file has the searches over all tenants. Each returns keys, newest first, and
// may name records of a tenant that has just been erased.

// EventSearch selects events by an id or by a term. With neither it selects all.
type EventSearch struct {
	ID     string
	Term   Term
	Before webhook.EventKey
	Limit  int
}

// SearchEvents returns the keys that q selects.
func (s *Store) SearchEvents(ctx context.Context, q EventSearch) ([]webhook.EventKey, error) {
	return read(ctx, s, func(tx *sqldb.Tx) (keys []webhook.EventKey) {
		b := &queryBuilder{}
		switch {
		case q.ID != "":
			generated := generatedAs(tx, q.ID)
			b.add(`SELECT position, tenant FROM (SELECT position, tenant FROM pombo_event_log WHERE caller_id = ? AND caller_id <> ''
				UNION SELECT position, tenant FROM pombo_event_log WHERE position = ? AND tenant = ?) AS named WHERE`, q.ID, generated.Position, generated.TenantID)
		case q.Term != 0:
			b.add("SELECT position, tenant FROM pombo_terms WHERE term = ? AND", q.Term)
		default:
			b.add("SELECT position, tenant FROM pombo_event_log WHERE")
		}
		b.add(" (position, tenant) < (?, ?) ORDER BY position DESC, tenant DESC LIMIT ?", q.Before.Position, q.Before.TenantID, q.Limit)
		for row := range tx.Query(b.text.String(), b.args...) {
			var key webhook.EventKey
			row.Scan(&key.Position, &key.TenantID)
			keys = append(keys, key)
		}
		return keys
	})
}

// generatedAs returns the key of the event for which pombo generated an id, or the zero key.
// The id holds a position, which events of many tenants share if they were accepted together.
func generatedAs(tx *sqldb.Tx, id string) (key webhook.EventKey) {
	position, _ := webhook.PositionIn(id)
	for row := range tx.Query("SELECT tenant, nonce FROM pombo_event_log WHERE position = $1 AND caller_id = ''", position) {
		event := webhook.Event{Position: position}
		if row.Scan(&event.TenantID, &event.Nonce); event.ID() == id {
			key = event.EventKey
		}
	}
	return key
}

// DeliveriesWithID returns the keys of the deliveries that have the same id as before, in tenants with lower
// numbers. An id is unique only within a tenant. An empty status stands for any.
func (s *Store) DeliveriesWithID(ctx context.Context, status webhook.Status, before webhook.DeliveryKey, limit int) ([]webhook.DeliveryKey, error) {
	return read(ctx, s, func(tx *sqldb.Tx) (keys []webhook.DeliveryKey) {
		for row := range tx.Query(`SELECT tenant FROM pombo_delivery_log WHERE position = $1 AND tenant < $2 AND subscription = $3
			AND $4 IN ('', status) ORDER BY tenant DESC LIMIT $5`, before.Position, before.TenantID, before.Number, status, limit) {
			key := before
			row.Scan(&key.TenantID)
			keys = append(keys, key)
		}
		return keys
	})
}

// SearchDeliveries returns the keys of the deliveries with a status, or with any for an empty one.
func (s *Store) SearchDeliveries(ctx context.Context, status webhook.Status, before webhook.DeliveryKey, limit int) ([]webhook.DeliveryKey, error) {
	if status == webhook.Pending {
		return s.searchPending(ctx, before, limit)
	}
	b := &queryBuilder{}
	b.add("SELECT position, tenant, subscription FROM pombo_delivery_log WHERE (position, tenant, subscription) < (?, ?, ?)", before.Position, before.TenantID, before.Number)
	switch status {
	case webhook.Failed, webhook.Canceled:
		b.add(" AND status = ? AND reason <> ''", status)
	case webhook.Succeeded:
		b.add(" AND status || '' = 'succeeded'") // most deliveries succeed, so the primary key finds them soon
	}
	b.add(" ORDER BY position DESC, tenant DESC, subscription DESC LIMIT ?", limit)
	return read(ctx, s, func(tx *sqldb.Tx) (keys []webhook.DeliveryKey) {
		for row := range tx.Query(b.text.String(), b.args...) {
			var key webhook.DeliveryKey
			row.Scan(&key.Position, &key.TenantID, &key.Number)
			keys = append(keys, key)
		}
		return keys
	})
}

// searchPending merges the backlogs, since an index over all pending deliveries would slow every delivery.
func (s *Store) searchPending(ctx context.Context, before webhook.DeliveryKey, limit int) ([]webhook.DeliveryKey, error) {
	backlogs, err := read(ctx, s, func(tx *sqldb.Tx) (keys []webhook.SubscriptionKey) {
		for row := range tx.Query("SELECT tenant, number FROM pombo_subscriptions WHERE pending > 0") {
			var key webhook.SubscriptionKey
			row.Scan(&key.TenantID, &key.Number)
			keys = append(keys, key)
		}
		return keys
	})
	if err != nil {
		return nil, err
	}
	return s.DeliveryKeys(ctx, DeliveryQuery{Subscriptions: backlogs, Statuses: []webhook.Status{webhook.Pending}, Before: before, Limit: limit})
}

// TenantNames returns the names of those of the tenants that have not been erased.
func (s *Store) TenantNames(ctx context.Context, ids []webhook.TenantID) (map[webhook.TenantID]string, error) {
	var inputs sqldb.Inputs
	for _, id := range ids {
		inputs.Add(id)
	}
	return read(ctx, s, func(tx *sqldb.Tx) map[webhook.TenantID]string {
		names := map[webhook.TenantID]string{}
		for i, row := range tx.QueryEach("SELECT name FROM pombo_tenants WHERE id = $1 AND erased = 0", inputs) {
			var name string
			row.Scan(&name)
			names[ids[i]] = name
		}
		return names
	})
}

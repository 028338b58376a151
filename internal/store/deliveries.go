package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// Deliveries returns those of a tenant's deliveries that are stored, in the order
// given, with the state of its subscriptions at the same moment.
func (s *Store) Deliveries(ctx context.Context, tenant webhook.TenantID, keys []webhook.DeliveryKey) (found []webhook.Delivery, subscriptions []webhook.Subscription, err error) {
	err = s.readAtOnce(ctx, func(tx *sqldb.Tx) {
		for _, row := range tx.QueryEach("SELECT "+deliveryColumns+" FROM pombo_delivery_log WHERE "+isDelivery, keysOf(keys)) {
			found = append(found, scanDelivery(row))
		}
		subscriptions = subscriptionsOf(tx, tenant)
	})
	return found, subscriptions, err
}

// DeliveryQuery selects deliveries of one tenant, newest first.
type DeliveryQuery struct {
	Subscriptions []webhook.SubscriptionKey
	Statuses      []webhook.Status
	From          webhook.Position
	Before        webhook.DeliveryKey
	Limit         int
}

// DeliveryKeys returns the keys that q selects. The index has one range for each
// status of each subscription, and the list is their merge.
func (s *Store) DeliveryKeys(ctx context.Context, q DeliveryQuery) ([]webhook.DeliveryKey, error) {
	return read(ctx, s, func(tx *sqldb.Tx) []webhook.DeliveryKey {
		// The newest of each range show how far back a page can reach, which spares reading a page from each.
		if newest := q.merge(tx, 1); len(newest) == q.Limit {
			q.From = newest[q.Limit-1].Position
		}
		return q.merge(tx, q.Limit)
	})
}

func (q DeliveryQuery) merge(tx *sqldb.Tx, fromEach int) (keys []webhook.DeliveryKey) {
	var ranges sqldb.Inputs
	for _, sub := range q.Subscriptions {
		to := q.Before.Position
		if sub.Number >= q.Before.Number {
			to--
		}
		for _, status := range q.Statuses {
			ranges.Add(status, sub.TenantID, sub.Number, q.From, to, fromEach)
		}
	}
	for i, row := range tx.QueryEach(`SELECT position FROM pombo_delivery_log
		WHERE status = $1 AND tenant = $2 AND subscription = $3 AND position BETWEEN $4 AND $5 ORDER BY position DESC LIMIT $6`, ranges) {
		key := webhook.DeliveryKey{SubscriptionKey: q.Subscriptions[i/len(q.Statuses)]}
		row.Scan(&key.Position)
		keys = append(keys, key)
	}
	slices.SortFunc(keys, func(a, b webhook.DeliveryKey) int {
		return cmp.Or(cmp.Compare(b.Position, a.Position), cmp.Compare(b.Number, a.Number))
	})
	return keys[:min(len(keys), q.Limit)]
}

package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// Deliveries returns those of the deliveries that are stored, in the order
// given, with the state of their subscriptions at the same moment.
func (s *Store) Deliveries(ctx context.Context, keys []webhook.DeliveryKey) (found []webhook.Delivery, states map[webhook.SubscriptionKey]webhook.Subscription, err error) {
	var subscriptions sqldb.Inputs
	states = map[webhook.SubscriptionKey]webhook.Subscription{}
	for _, key := range keys {
		if _, listed := states[key.SubscriptionKey]; !listed {
			states[key.SubscriptionKey] = webhook.Subscription{}
			subscriptions.Add(key.TenantID, key.Number)
		}
	}
	err = s.readAtOnce(ctx, func(tx *sqldb.Tx) {
		for _, row := range tx.QueryEach("SELECT "+deliveryColumns+" FROM pombo_delivery_log WHERE "+isDelivery, keysOf(keys)) {
			found = append(found, scanDelivery(row))
		}
		for _, row := range tx.QueryEach(subscriptionByKey, subscriptions) {
			state := scanSubscription(tx, row)
			states[state.SubscriptionKey] = state
		}
	})
	return found, states, err
}

// DeliveryQuery selects deliveries, newest first.
type DeliveryQuery struct {
	Subscriptions []webhook.SubscriptionKey
	Statuses      []webhook.Status
	From          webhook.Position
	Before        webhook.DeliveryKey
	DueBy         webhook.Time // if it is set, leaves out those that are scheduled after it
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
		if compareKeys(webhook.DeliveryKey{SubscriptionKey: sub, Position: to}, q.Before) >= 0 {
			to--
		}
		for _, status := range q.Statuses {
			ranges.Add(status, sub.TenantID, sub.Number, q.From, to, fromEach, q.DueBy)
		}
	}
	for i, row := range tx.QueryEach(`SELECT position FROM pombo_delivery_log
		WHERE status = $1 AND tenant = $2 AND subscription = $3 AND position BETWEEN $4 AND $5
		AND ($7 = 0 OR first_due <= $7 OR first_due = position) ORDER BY position DESC LIMIT $6`, ranges) {
		key := webhook.DeliveryKey{SubscriptionKey: q.Subscriptions[i/len(q.Statuses)]}
		row.Scan(&key.Position)
		keys = append(keys, key)
	}
	slices.SortFunc(keys, func(a, b webhook.DeliveryKey) int { return compareKeys(b, a) })
	return keys[:min(len(keys), q.Limit)]
}

func compareKeys(a, b webhook.DeliveryKey) int {
	return cmp.Or(cmp.Compare(a.Position, b.Position), cmp.Compare(a.TenantID, b.TenantID), cmp.Compare(a.Number, b.Number))
}

// DeliveriesOf returns the keys of the events' deliveries that q selects, whatever its limit.
func (s *Store) DeliveriesOf(ctx context.Context, events []webhook.EventKey, q DeliveryQuery) ([]webhook.DeliveryKey, error) {
	return read(ctx, s, func(tx *sqldb.Tx) (keys []webhook.DeliveryKey) {
		for i, row := range tx.QueryEach("SELECT subscription, status FROM pombo_delivery_log WHERE "+isEvent+" ORDER BY subscription DESC", inputsOf(events)) {
			key, status := webhook.DeliveryKey{TenantID: events[i].TenantID, Position: events[i].Position}, webhook.Status("")
			row.Scan(&key.Number, &status)
			if compareKeys(key, q.Before) < 0 && slices.Contains(q.Statuses, status) && (q.Subscriptions == nil || slices.Contains(q.Subscriptions, key.SubscriptionKey)) {
				keys = append(keys, key)
			}
		}
		return keys
	})
}

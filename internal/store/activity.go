package store

import (
	"context"
	"time"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// ActivityRetention is how long a subscription's Activity is kept.
const ActivityRetention = 7 * 24 * time.Hour

// Activity sums up the requests that a subscription got in an hour.
type Activity struct {
	Succeeded, Failed  int64
	TotalMS, SlowestMS int64
}

// ActivityKey is one hour of one subscription.
type ActivityKey struct {
	webhook.SubscriptionKey
	Hour webhook.Time // its start
}

// AddActivity adds to the stored sums.
func (s *Store) AddActivity(ctx context.Context, sums map[ActivityKey]Activity) error {
	var updates sqldb.Inputs
	for key, a := range sums {
		updates.Add(key.Hour, key.TenantID, key.Number, a.Succeeded, a.Failed, a.TotalMS, a.SlowestMS)
	}
	return s.db.Write(ctx, func(tx *sqldb.Tx) error {
		tx.Lock("activity")
		var added sqldb.Inputs
		for i, found := range tx.UpdateEach(`UPDATE pombo_activity SET succeeded = succeeded + $4, failed = failed + $5, total_ms = total_ms + $6,
			slowest_ms = CASE WHEN slowest_ms < $7 THEN $7 ELSE slowest_ms END WHERE hour = $1 AND tenant = $2 AND subscription = $3`, updates) {
			if !found {
				added = append(added, updates[i])
			}
		}
		tx.Insert("pombo_activity", "hour, tenant, subscription, succeeded, failed, total_ms, slowest_ms", added)
		return nil
	})
}

// Activity returns a subscription's sums for each of some hours.
func (s *Store) Activity(ctx context.Context, key webhook.SubscriptionKey, hours []webhook.Time) ([]Activity, error) {
	var inputs sqldb.Inputs
	for _, hour := range hours {
		inputs.Add(hour, key.TenantID, key.Number)
	}
	return read(ctx, s, func(tx *sqldb.Tx) []Activity {
		sums := make([]Activity, len(hours))
		for i, row := range tx.QueryEach("SELECT succeeded, failed, total_ms, slowest_ms FROM pombo_activity WHERE hour = $1 AND tenant = $2 AND subscription = $3", inputs) {
			row.Scan(&sums[i].Succeeded, &sums[i].Failed, &sums[i].TotalMS, &sums[i].SlowestMS)
		}
		return sums
	})
}

package store

import (
	"context"
	"math"
	"time"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// Survey sums up every subscription. It is not taken at one instant.
type Survey struct {
	Subscriptions, Paused, Disabled int
	Failing, OpenBreakers           int // among the active ones; those with an open breaker are failing too

	Pending, InFlight int
	OldestDue         time.Duration // how long a delivery that could go now has waited
	Space             Space

	Nodes               int // that are running
	Partitions, Unowned int
}

// Survey reads every subscription, and two deliveries of each that has a backlog.
func (s *Store) Survey(ctx context.Context) (Survey, error) {
	flights, err := s.FlightsBetween(ctx, 0, math.MaxInt64)
	if err != nil {
		return Survey{}, err
	}
	return read(ctx, s, func(tx *sqldb.Tx) Survey {
		v, now := Survey{InFlight: len(flights), Space: s.Space(), Partitions: getMetaNumber(tx, metaPartitions)}, s.Now()
		tx.Get(`SELECT COUNT(*) FILTER (WHERE status <> 'deleted'), COUNT(*) FILTER (WHERE status = 'paused'),
			COUNT(*) FILTER (WHERE status = 'disabled'), COUNT(*) FILTER (WHERE status = 'active' AND unhealthy_since > 0),
			COUNT(*) FILTER (WHERE status = 'active' AND breaker_open = 1),
			CAST(COALESCE(SUM(pending), 0) AS BIGINT) FROM pombo_subscriptions`).Scan(&v.Subscriptions, &v.Paused, &v.Disabled, &v.Failing, &v.OpenBreakers, &v.Pending)
		tx.Get("SELECT COUNT(*) FROM pombo_nodes WHERE expires > $1", now).Scan(&v.Nodes)
		tx.Get("SELECT COUNT(*) FROM pombo_leases WHERE partition < $1 AND expires <= $2", v.Partitions, now).Scan(&v.Unowned)

		for row := range tx.Query("SELECT " + subscriptionColumns + ", " + earliestDue + " FROM pombo_subscriptions s WHERE pending > 0 AND status = 'active' AND breaker_open = 0") {
			var due webhook.Time // zero for a replay, which has no time from which it has waited
			sub := scanSubscription(tx, row, &due)
			if due = max(due, sub.Health.HeldUntil); due != 0 && due < now {
				v.OldestDue = max(v.OldestDue, now.Sub(due))
			}
		}
		return v
	})
}

// Unhealthy returns how many subscriptions are disabled or failing, and the latest of them.
func (s *Store) Unhealthy(ctx context.Context, limit int) (total int, latest []Subscription, err error) {
	err = s.db.Read(ctx, func(tx *sqldb.Tx) error {
		tx.Get("SELECT COUNT(*) FROM pombo_subscriptions WHERE unhealthy_since > 0").Scan(&total)
		for row := range tx.Query(withSettings+" WHERE unhealthy_since > 0 ORDER BY unhealthy_since DESC LIMIT $1", limit) {
			latest = append(latest, scanWithSettings(tx, row))
		}
		return nil
	})
	return total, latest, err
}

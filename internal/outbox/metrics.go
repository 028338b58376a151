package outbox

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/pombo/pombo/internal/sqldb"
)

const scrapePatience = 4 * time.Second

var (
	upMetric     = prometheus.NewDesc("pombo_outbox_up", "Whether the outbox can be read.", nil, nil)
	lagMetric    = prometheus.NewDesc("pombo_outbox_lag_seconds", "The age of the oldest row that waits in the outbox.", nil, nil)
	parkedMetric = prometheus.NewDesc("pombo_outbox_parked_rows", "Rows in the outbox that have an error.", nil, nil)
)

// Describe implements prometheus.Collector.
func (r *Relay) Describe(out chan<- *prometheus.Desc) {
	out <- upMetric
	out <- lagMetric
	out <- parkedMetric
}

// Collect implements prometheus.Collector. It measures the table, so every node reports the same.
func (r *Relay) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapePatience)
	defer cancel()
	var up, lag, parked float64
	db, err := r.connect(ctx)
	if err == nil {
		err = checkTable(ctx, db)
	}
	if err == nil {
		err = db.Read(ctx, func(tx *sqldb.Tx) error {
			tx.Get(`SELECT coalesce((SELECT extract(epoch FROM clock_timestamp() - created_at) FROM pombo_outbox WHERE error IS NULL ORDER BY position LIMIT 1), 0)::float8,
				(SELECT count(*) FROM pombo_outbox WHERE error IS NOT NULL)::float8`).Scan(&lag, &parked)
			return nil
		})
	}
	if err == nil {
		up = 1
		out <- prometheus.MustNewConstMetric(lagMetric, prometheus.GaugeValue, max(lag, 0))
		out <- prometheus.MustNewConstMetric(parkedMetric, prometheus.GaugeValue, parked)
	}
	out <- prometheus.MustNewConstMetric(upMetric, prometheus.GaugeValue, up)
}

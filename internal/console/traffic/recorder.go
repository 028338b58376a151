package traffic

import (
	"context"
	"time"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/telemetry"
)

// Recorder adds one node's samples.
type Recorder struct {
	DB      *sqldb.DB
	Metrics *telemetry.Metrics

	last telemetry.Totals
}

// Run samples at the end of each interval, and once more when ctx ends.
func (r *Recorder) Run(ctx context.Context) {
	for stopped := false; !stopped; {
		start := time.Now().Truncate(interval)
		select {
		case <-ctx.Done():
			stopped = true
		case <-time.After(time.Until(start.Add(interval))):
		}
		// A lost sample is a dip in a chart. Delivery's own chores log an outage.
		_ = r.Sample(context.WithoutCancel(ctx), start)
	}
}

// Sample adds what has been counted since the last one to the slots that hold a
// time, and deletes the slots that have left their window. An idle node writes nothing.
func (r *Recorder) Sample(ctx context.Context, at time.Time) error {
	before, now := r.last, r.Metrics.Tally.Totals()
	if r.last = now; now == before {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, settling)
	defer cancel()
	const add = `INSERT INTO pombo_traffic (step, start, field, count) VALUES ($1, $2, $3, $4)
		ON CONFLICT (step, start, field) DO UPDATE SET count = pombo_traffic.count + $4`
	earlier := counts(&before)
	return r.DB.Write(ctx, func(tx *sqldb.Tx) error {
		tx.Lock("traffic")
		for _, window := range Windows {
			start := at.Truncate(window.Step)
			for field, count := range counts(&now) {
				if added := *count - *earlier[field]; added > 0 {
					tx.Exec(add, window.Step/time.Second, start.UnixMicro(), field, added)
				}
			}
			tx.Exec("DELETE FROM pombo_traffic WHERE step = $1 AND start < $2", window.Step/time.Second, start.Add(-window.Length-window.Step).UnixMicro())
		}
		return nil
	})
}

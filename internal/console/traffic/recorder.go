package traffic

import (
	"context"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/telemetry"
)

// Recorder adds one node's samples.
type Recorder struct {
	Redis   redis.UniversalClient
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
// time. An idle node writes nothing.
func (r *Recorder) Sample(ctx context.Context, at time.Time) error {
	before, now := r.last, r.Metrics.Totals()
	if r.last = now; now == before {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, settling)
	defer cancel()
	earlier, pipe := counts(&before), r.Redis.TxPipeline()
	for _, window := range Windows {
		key := window.key(at.Truncate(window.Step))
		for field, count := range counts(&now) {
			if added := *count - *earlier[field]; added > 0 {
				pipe.HIncrBy(ctx, key, strconv.Itoa(field), added)
			}
		}
		pipe.Expire(ctx, key, window.Length+2*window.Step)
	}
	_, err := pipe.Exec(ctx)
	return err
}

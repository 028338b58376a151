package telemetry

import (
	"math"
	"sync"
	"time"

	"github.com/pombo/pombo/internal/webhook"
)

// Tally counts for the console's charts. Unlike the metrics it leaves out pombo's own
// notices, and its buckets are fine enough to read a percentile from.
type Tally struct {
	mutex  sync.Mutex
	totals Totals
}

// Totals are a node's counts since it started.
type Totals struct {
	Accepted          int64 // events
	Succeeded, Failed int64 // attempts, postponed ones aside
	FirstAttempt      Histogram
	AttemptTime       Histogram
}

// Totals returns the counts so far.
func (t *Tally) Totals() Totals {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.totals
}

func (t *Tally) add(tenant string, count func(*Totals)) {
	if tenant != webhook.NoticeTenant {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		count(&t.totals)
	}
}

// Accepted counts stored events.
func (t *Tally) Accepted(tenant string, events int) {
	t.add(tenant, func(totals *Totals) { totals.Accepted += int64(events) })
}

// Attempted counts an attempt and its duration.
func (t *Tally) Attempted(tenant string, succeeded bool, took time.Duration) {
	t.add(tenant, func(totals *Totals) {
		if totals.AttemptTime[bucketOf(took)]++; succeeded {
			totals.Succeeded++
		} else {
			totals.Failed++
		}
	})
}

// FirstAttemptAfter records how long a delivery waited for its first attempt.
func (t *Tally) FirstAttemptAfter(tenant string, wait time.Duration) {
	t.add(tenant, func(totals *Totals) { totals.FirstAttempt[bucketOf(wait)]++ })
}

// Histogram counts durations from 0.2 ms to two days, in buckets whose middles are within 5% of all that they hold.
type Histogram [240]int64

// The default timeout is the middle of a bucket, since many attempts may take exactly that long.
const (
	bucketsPerDoubling = 8
	anchorSeconds      = 15
	anchorBucket       = 130
)

func bucketOf(d time.Duration) int {
	bucket := anchorBucket + math.Round(bucketsPerDoubling*math.Log2(max(d, 1).Seconds()/anchorSeconds))
	return min(max(int(bucket), 0), len(Histogram{})-1)
}

// Quantile returns the seconds within which that share of the durations lie. It is NaN if there are none.
func (h Histogram) Quantile(share float64) float64 {
	var total, below int64
	for _, count := range h {
		total += count
	}
	for bucket, count := range h {
		if below += count; count > 0 && float64(below) >= share*float64(total) {
			return anchorSeconds * math.Exp2(float64(bucket-anchorBucket)/bucketsPerDoubling)
		}
	}
	return math.NaN()
}

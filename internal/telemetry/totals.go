package telemetry

import (
	"math"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// Totals are a node's counts since it started.
type Totals struct {
	Accepted          int64 // events
	Succeeded, Failed int64 // attempts, postponed ones aside
	FirstAttempt      Histogram
	AttemptTime       Histogram
}

// Histogram counts durations up to each of secondsBuckets, and last those beyond.
type Histogram [len(secondsBuckets) + 1]int64

// Totals reads the counts without holding up those who add to them.
func (m *Metrics) Totals() Totals {
	count := func(c prometheus.Counter) int64 { return int64(read(c).GetCounter().GetValue()) }
	return Totals{
		Accepted:  count(m.accepted),
		Succeeded: count(m.attempts["succeeded"]), Failed: count(m.attempts["retry"]) + count(m.attempts["failed"]),
		FirstAttempt: histogramOf(m.firstAttempt), AttemptTime: histogramOf(m.attemptTime),
	}
}

func read(metric prometheus.Metric) *dto.Metric {
	var value dto.Metric
	_ = metric.Write(&value) // counters and histograms never fail
	return &value
}

func histogramOf(metric prometheus.Histogram) (h Histogram) {
	cumulative, below := read(metric).GetHistogram(), uint64(0)
	for i, bucket := range cumulative.GetBucket() {
		h[i], below = int64(bucket.GetCumulativeCount()-below), bucket.GetCumulativeCount()
	}
	h[len(secondsBuckets)] = int64(cumulative.GetSampleCount() - below)
	return h
}

// Quantile estimates, as Prometheus does, the seconds within which that share
// of the durations lie. It is NaN if there are none.
func (h Histogram) Quantile(share float64) float64 {
	var total int64
	for _, count := range h {
		total += count
	}
	if total == 0 {
		return math.NaN()
	}
	rank, lower := share*float64(total), 0.0
	for i, upper := range secondsBuckets {
		count := float64(h[i])
		if count > 0 && rank <= count {
			return lower + (upper-lower)*rank/count
		}
		rank, lower = rank-count, upper
	}
	return lower
}

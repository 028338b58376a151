// Package telemetry is what pombo tells of itself: logs, metrics and traces.
package telemetry

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics count what this node does. No label holds a tenant or a URL, so their
// number is bounded.
type Metrics struct {
	Registry *prometheus.Registry
	Tally    Tally

	accepted     prometheus.Counter
	attempts     map[string]prometheus.Counter // by outcome
	attemptTime  prometheus.Histogram
	firstAttempt prometheus.Histogram
	problems     *prometheus.CounterVec
}

var secondsBuckets = [...]float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 15, 60, 600}

// NewMetrics returns Metrics with a registry of their own.
func NewMetrics() *Metrics {
	m := &Metrics{Registry: prometheus.NewRegistry(), attempts: map[string]prometheus.Counter{}}
	m.Registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(m.Registry)

	m.accepted = with.NewCounter(prometheus.CounterOpts{Name: "pombo_events_accepted_total", Help: "Events stored, repeats aside."})
	attempts := with.NewCounterVec(prometheus.CounterOpts{
		Name: "pombo_attempts_total", Help: "Attempts by outcome. A postponed one met a fault of pombo's own and does not count.",
	}, []string{"outcome"})
	for _, outcome := range []string{"succeeded", "retry", "failed", "postponed"} {
		m.attempts[outcome] = attempts.WithLabelValues(outcome)
	}
	m.attemptTime = with.NewHistogram(prometheus.HistogramOpts{
		Name: "pombo_attempt_duration_seconds", Help: "How long endpoints take to answer.", Buckets: secondsBuckets[:],
	})
	m.firstAttempt = with.NewHistogram(prometheus.HistogramOpts{
		Name: "pombo_delivery_latency_seconds", Help: "From when an event is accepted, or due, to a delivery's first attempt.", Buckets: secondsBuckets[:],
	})
	m.problems = with.NewCounterVec(prometheus.CounterOpts{Name: "pombo_api_errors_total", Help: "API requests refused, by status."}, []string{"status"})
	for _, status := range []string{"429", "500", "503"} {
		m.problems.WithLabelValues(status) // rate() misses the first burst of a series that was absent
	}
	return m
}

// Accepted counts stored events.
func (m *Metrics) Accepted(events int) { m.accepted.Add(float64(events)) }

// Attempted counts an attempt whose outcome is succeeded, retry, failed or postponed.
func (m *Metrics) Attempted(outcome string) { m.attempts[outcome].Inc() }

// AttemptTook records an attempt's duration.
func (m *Metrics) AttemptTook(d time.Duration) { m.attemptTime.Observe(d.Seconds()) }

// FirstAttemptAfter records how long a delivery waited for its first attempt.
func (m *Metrics) FirstAttemptAfter(d time.Duration) { m.firstAttempt.Observe(max(d, 0).Seconds()) }

// Refused counts an API request that got an error.
func (m *Metrics) Refused(status int) { m.problems.WithLabelValues(strconv.Itoa(status)).Inc() }

package app

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Each tier has its own, so that one that hangs is not blamed on the other. Prometheus waits 10s.
const tierPatience = 4 * time.Second

// gauges measures the stores at each scrape, so every node reports the same.
type gauges struct{ stores *Stores }

// Describe implements prometheus.Collector. Which gauges there are depends on what answers.
func (gauges) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (g gauges) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("pombo_"+name, help, nil, nil), prometheus.GaugeValue, value)
	}
	up := func(name string, err error) bool {
		value := 0.0
		if err == nil {
			value = 1
		}
		gauge(name+"_up", "Whether the "+name+" answers.", value)
		return err == nil
	}

	ctx, cancel := context.WithTimeout(context.Background(), tierPatience)
	defer cancel()
	if survey, err := g.stores.Store.Survey(ctx); up("store", err) {
		gauge("deliveries_pending", "The backlog: deliveries that have not finished.", float64(survey.Pending))
		gauge("deliveries_in_flight", "Attempts under way on all nodes.", float64(survey.InFlight))
		gauge("oldest_due_delivery_age_seconds", "How long a delivery that is due, and not held, has waited.", survey.OldestDue.Seconds())
		gauge("subscriptions", "Subscriptions, whatever their status.", float64(survey.Subscriptions))
		gauge("subscriptions_paused", "Paused subscriptions.", float64(survey.Paused))
		gauge("subscriptions_disabled", "Disabled subscriptions.", float64(survey.Disabled))
		gauge("breakers_open", "Active subscriptions whose breaker is open.", float64(survey.OpenBreakers))
		gauge("redis_memory_used_bytes", "Memory in use on the fullest Redis master.", float64(survey.Memory.Used))
		gauge("redis_memory_limit_bytes", "That master's limit.", float64(survey.Memory.Limit))
		gauge("redis_finished_events", "Events in Redis that have no pending delivery.", float64(survey.Finished))
		gauge("redis_oldest_finished_age_seconds", "How long ago the oldest of them finished: the archive's lag.", survey.OldestFinished.Seconds())
	}
	if g.stores.Archive == nil {
		return
	}
	ctx, cancel = context.WithTimeout(context.Background(), tierPatience)
	defer cancel()
	if stats, err := g.stores.Archive.Stats(ctx); up("archive", err) {
		gauge("archive_events", "Events in the archive.", float64(stats.Events))
		gauge("archive_bytes", "The archive's size on disk.", float64(stats.Bytes))
	}
}

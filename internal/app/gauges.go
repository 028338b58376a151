package app

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// The database and Redis each get this long, so that one that hangs is not blamed on the other. Prometheus waits 10s.
const scrapePatience = 4 * time.Second

// gauges measures the stores at each scrape, so every node reports the same.
type gauges struct{ stores *Stores }

// Describe implements prometheus.Collector. Which gauges there are depends on what answers.
func (gauges) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (g gauges) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("pombo_"+name, help, nil, nil), prometheus.GaugeValue, value)
	}
	up := func(name, what string, err error) bool {
		value := 0.0
		if err == nil {
			value = 1
		}
		gauge(name+"_up", "Whether "+what+" answers.", value)
		return err == nil
	}

	ctx, cancel := context.WithTimeout(context.Background(), scrapePatience)
	defer cancel()
	if survey, err := g.stores.Store.Survey(ctx); up("store", "the database", err) {
		gauge("deliveries_pending", "The backlog: deliveries that have not finished.", float64(survey.Pending))
		gauge("deliveries_in_flight", "Attempts under way on all nodes.", float64(survey.InFlight))
		gauge("oldest_due_delivery_age_seconds", "How long a delivery that is due, and not held, has waited.", survey.OldestDue.Seconds())
		gauge("subscriptions", "Subscriptions, whatever their status.", float64(survey.Subscriptions))
		gauge("subscriptions_paused", "Paused subscriptions.", float64(survey.Paused))
		gauge("subscriptions_disabled", "Disabled subscriptions.", float64(survey.Disabled))
		gauge("subscriptions_failing", "Active subscriptions whose latest attempt failed.", float64(survey.Failing))
		gauge("breakers_open", "Active subscriptions whose breaker is open.", float64(survey.OpenBreakers))
		gauge("database_used_bytes", "What the database holds.", float64(survey.Space.Used))
		gauge("database_limit_bytes", "What it may hold, or 0 if there is no limit.", float64(survey.Space.Limit))
		gauge("partitions_unowned", "Partitions whose deliveries no node is sending.", float64(survey.Unowned))
		gauge("nodes", "Running nodes, whatever their role.", float64(survey.Nodes))
	}
	ctx, cancel = context.WithTimeout(context.Background(), scrapePatience)
	defer cancel()
	up("queue", "Redis", g.stores.Redis.Ping(ctx).Err())
}

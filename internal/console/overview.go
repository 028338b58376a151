package console

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/pombo/pombo/internal/console/chart"
	"github.com/pombo/pombo/internal/console/traffic"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/subscriptions"
)

// How many unhealthy subscriptions the overview lists, and their own page.
const (
	fewUnhealthy  = 5
	mostUnhealthy = 100
)

type overviewPage struct {
	Windows     []traffic.Window
	Window      traffic.Window
	Sum         traffic.Slot
	SuccessRate float64
	Charts      []chart.Chart
	Survey      store.Survey
	Unhealthy   unhealthyList
}

func (c *console) overview(v *visit) (err error) {
	asked := slices.IndexFunc(traffic.Windows, func(w traffic.Window) bool { return input.Duration(w.Length).String() == v.Field("window") })
	p := overviewPage{Windows: traffic.Windows, Window: traffic.Windows[max(asked, 0)]}
	slots, err := traffic.Read(v.Context(), c.Store.DB(), p.Window, time.Now())
	if err != nil {
		return err
	}
	p.Sum, p.Charts = traffic.Sum(slots), chartsOf(slots, v.Zone)
	p.SuccessRate = successRate(p.Sum)
	if p.Survey, err = c.survey.get(v.Context(), c.Store); err != nil {
		return err
	}
	if p.Unhealthy, err = c.listUnhealthy(v.Context(), fewUnhealthy); err != nil {
		return err
	}
	return show(v, "overview", p)
}

// successRate is NaN where there were no attempts.
func successRate(s traffic.Slot) float64 { return float64(s.Succeeded) / float64(s.Succeeded+s.Failed) }

func chartsOf(slots []traffic.Slot, zone *time.Location) []chart.Chart {
	var moments []string
	for _, slot := range slots {
		moments = append(moments, slot.Start.In(zone).Format("Mon 15:04:05 MST"))
	}
	sum := traffic.Sum(slots)
	line := func(name string, measure func(traffic.Slot) float64) chart.Series {
		return seriesOf(name, slots, sum, measure)
	}
	unit, asRate := ratePer(float64(max(sum.Succeeded, sum.Accepted)) / sum.Length.Seconds())
	return []chart.Chart{
		chart.New("Throughput", moments, chart.Linear(1), asRate,
			line("Delivered", func(s traffic.Slot) float64 { return unit * float64(s.Succeeded) / s.Length.Seconds() }),
			line("Published", func(s traffic.Slot) float64 { return unit * float64(s.Accepted) / s.Length.Seconds() })),
		chart.New("Success rate", moments, chart.Linear(1), percent, line("Attempts that succeeded", successRate)),
		chart.New("Latency to first attempt", moments, chart.Logarithmic(0.001), seconds,
			line("Median", func(s traffic.Slot) float64 { return s.FirstAttempt.Quantile(0.5) }),
			line("p95", func(s traffic.Slot) float64 { return s.FirstAttempt.Quantile(0.95) })),
		chart.New("Endpoint response time", moments, chart.Logarithmic(0.001), seconds,
			line("Median", func(s traffic.Slot) float64 { return s.AttemptTime.Quantile(0.5) }),
			line("p95", func(s traffic.Slot) float64 { return s.AttemptTime.Quantile(0.95) })),
	}
}

// unhealthyList is the latest of the subscriptions that are disabled or failing.
type unhealthyList struct {
	Total  int
	Latest []subscriptions.View
}

func (c *console) unhealthy(v *visit) error {
	list, err := c.listUnhealthy(v.Context(), mostUnhealthy)
	if err != nil {
		return err
	}
	return show(v, "unhealthy", list)
}

func (c *console) listUnhealthy(ctx context.Context, limit int) (list unhealthyList, err error) {
	var latest []store.Subscription
	if list.Total, latest, err = c.Store.Unhealthy(ctx, limit); err != nil {
		return list, err
	}
	for _, sub := range latest {
		view, err := c.viewOf(ctx, sub.Tenant, sub.ID)
		switch {
		case err == nil:
			list.Latest = append(list.Latest, view)
		case !problem.Is(err, http.StatusNotFound): // or else it was deleted just now
			return list, err
		}
	}
	return list, nil
}

package console

import (
	"math"
	"time"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/console/chart"
	"github.com/pombo/pombo/internal/input"
)

// seriesOf measures each of some items, and their sum for the legend.
func seriesOf[T any](name string, items []T, sum T, measure func(T) float64) chart.Series {
	series := chart.Series{Name: name, Overall: measure(sum)}
	for _, item := range items {
		series.Values = append(series.Values, measure(item))
	}
	return series
}

// activityCharts draws one subscription's requests by the hour, and nothing if it had none.
func activityCharts(hours []history.Hour, zone *time.Location) []chart.Chart {
	var moments []string
	var sum history.Hour
	for _, h := range hours {
		moments = append(moments, h.Start.In(zone).Format("Mon 15:04 MST"))
		sum.Succeeded, sum.Failed, sum.TotalMS, sum.SlowestMS = sum.Succeeded+h.Succeeded, sum.Failed+h.Failed, sum.TotalMS+h.TotalMS, max(sum.SlowestMS, h.SlowestMS)
	}
	if sum.Succeeded+sum.Failed == 0 {
		return nil
	}
	return []chart.Chart{
		chart.New("Requests by the hour", moments, chart.Linear(2), rounded,
			seriesOf("Succeeded", hours, sum, func(h history.Hour) float64 { return float64(h.Succeeded) }),
			seriesOf("Failed", hours, sum, func(h history.Hour) float64 { return float64(h.Failed) }).AsBad()),
		chart.New("Response time", moments, chart.Logarithmic(0.001), seconds,
			seriesOf("Mean", hours, sum, func(h history.Hour) float64 { return float64(h.TotalMS) / 1000 / float64(h.Succeeded+h.Failed) }),
			seriesOf("Slowest", hours, sum, func(h history.Hour) float64 {
				if h.Succeeded+h.Failed == 0 {
					return math.NaN()
				}
				return float64(h.SlowestMS) / 1000
			})),
	}
}

type usagePage struct {
	input.Page[history.Usage]
	Month, Before, After time.Time
	Sum                  history.Usage
	Charts               []chart.Chart // of one tenant, whose month fits a page
}

// Over reports whether the next month has begun.
func (p *usagePage) Over() bool { return p.After.Before(time.Now()) }

// usage shows a month of one tenant, or of all.
func (c *console) usage(v *visit) (err error) {
	month, err := time.Parse("2006-01", v.Field("month"))
	if err != nil {
		now := time.Now().UTC()
		month = time.Date(now.Year(), now.Month(), 1, 0, 0, 0, 0, time.UTC)
	}
	p := usagePage{Month: month, Before: month.AddDate(0, -1, 0), After: month.AddDate(0, 1, 0)}
	if p.Page, err = c.History.Usage(v.Context(), v.Tenant, history.Period{Since: month, Until: p.After}, input.Paging{Cursor: v.Field("cursor"), Limit: input.MaxPage}); err != nil {
		return err
	}
	if v.Tenant != "" && len(p.Data) > 0 {
		p.chart()
	}
	return show(v, "usage", &p)
}

func (p *usagePage) chart() {
	byDate := map[string]history.Usage{}
	for _, u := range p.Data {
		byDate[u.Date] = u
		p.Sum.Events, p.Sum.Attempts, p.Sum.Succeeded, p.Sum.Failed = p.Sum.Events+u.Events, p.Sum.Attempts+u.Attempts, p.Sum.Succeeded+u.Succeeded, p.Sum.Failed+u.Failed
	}
	var moments []string
	var days []history.Usage
	for day := p.Month; day.Before(p.After) && (len(days) < 2 || day.Before(time.Now())); day = day.AddDate(0, 0, 1) {
		moments, days = append(moments, day.Format("2 Jan")), append(days, byDate[day.Format(time.DateOnly)])
	}
	p.Charts = []chart.Chart{
		chart.New("Events and attempts", moments, chart.Linear(2), rounded,
			seriesOf("Events", days, p.Sum, func(u history.Usage) float64 { return float64(u.Events) }),
			seriesOf("Attempts", days, p.Sum, func(u history.Usage) float64 { return float64(u.Attempts) })),
		chart.New("Deliveries", moments, chart.Linear(2), rounded,
			seriesOf("Succeeded", days, p.Sum, func(u history.Usage) float64 { return float64(u.Succeeded) }),
			seriesOf("Failed", days, p.Sum, func(u history.Usage) float64 { return float64(u.Failed) }).AsBad()),
	}
}

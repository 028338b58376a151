package history

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

const maxUsagePage = 1000

// Usage is what one tenant used on one UTC day.
type Usage struct {
	Date      string `json:"date"`
	Tenant    string `json:"tenant"`
	Events    int64  `json:"events"`
	Attempts  int64  `json:"attempts"`
	Succeeded int64  `json:"succeeded"` // deliveries
	Failed    int64  `json:"failed"`
}

// Usage returns a page of one tenant's usage, or of all for an empty tenant, by day and then
// by tenant. It has each day that the period touches, unless nothing was used on it.
func (h *History) Usage(ctx context.Context, tenant string, period Period, paging input.Paging) (page input.Page[Usage], err error) {
	paging.Limit = cmp.Or(paging.Limit, maxUsagePage) // whoever adds up a bill should seldom need a second page
	size, err := paging.Size(maxUsagePage)
	if err != nil {
		return page, err
	}
	from, before := period.Positions()
	q := store.UsageQuery{Tenant: tenant, Before: before, Limit: size + 1}
	if q.After.Day = from.Day(); paging.Cursor != "" {
		date, name, _ := strings.Cut(paging.Cursor, "_")
		day, err := time.Parse(time.DateOnly, date)
		if q.After.Day, q.After.Tenant = webhook.TimeOf(day), name; err != nil {
			return page, input.ErrCursor
		}
	}
	days, err := h.store.Usage(ctx, q)
	views := make([]Usage, len(days))
	for i, d := range days {
		views[i] = Usage{d.Day.UTC().Format(time.DateOnly), d.Tenant, d.Events, d.Attempts, d.Succeeded, d.Failed}
	}
	return input.Cut(views, size, func(u Usage) string { return u.Date + "_" + u.Tenant }), err
}

// Hour is the requests that a subscription got in one hour.
type Hour struct {
	Start time.Time
	store.Activity
}

// Activity returns a subscription's last hours, oldest first. They are a few seconds behind.
func (h *History) Activity(ctx context.Context, key webhook.SubscriptionKey, length time.Duration) ([]Hour, error) {
	var starts []webhook.Time
	for ago := min(length, store.ActivityRetention) - time.Hour; ago >= 0; ago -= time.Hour {
		starts = append(starts, webhook.TimeOf(time.Now().Add(-ago).Truncate(time.Hour)))
	}
	sums, err := h.store.Activity(ctx, key, starts)
	hours := make([]Hour, len(sums))
	for i, sum := range sums {
		hours[i] = Hour{starts[i].UTC(), sum}
	}
	return hours, err
}

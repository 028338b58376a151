package history

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/tenants"
	"github.com/pombo/pombo/internal/webhook"
)

// Tenant is a tenant's counts and health.
type Tenant struct {
	ID string `json:"id"`
	tenants.Profile
	CreatedAt      *time.Time `json:"created_at"` // nil while it is unused
	Subscriptions  int        `json:"subscriptions"`
	Paused         int        `json:"paused"`
	Disabled       int        `json:"disabled"`
	Failing        int        `json:"failing"` // those whose health is failing or held
	OpenBreakers   int        `json:"open_breakers"`
	Healthy        bool       `json:"healthy"`
	Pending        int        `json:"pending"`
	BacklogBytes   int64      `json:"backlog_bytes"`
	EventsAccepted int64      `json:"events_accepted"`
	Erasing        bool       `json:"erasing"`
}

// Tenant returns one tenant's summary.
func (h *History) Tenant(ctx context.Context, name string) (Tenant, error) {
	views, err := h.tenantsNamed(ctx, name)
	return views[0], err
}

func (h *History) tenantsNamed(ctx context.Context, names ...string) ([]Tenant, error) {
	summaries, err := h.store.Summaries(ctx, names...)
	views := make([]Tenant, len(summaries))
	for i, s := range summaries {
		view := &views[i]
		*view = Tenant{ID: s.Name, BacklogBytes: s.Backlog, EventsAccepted: s.Accepted, Profile: tenants.ViewOf(ctx, s.Profile), Erasing: s.Erasing}
		if s.ID != 0 {
			view.CreatedAt = new(s.Created.UTC())
		}
		for _, sub := range s.Subscriptions {
			view.count(sub, h.store.Now())
		}
		view.Healthy = view.Disabled+view.Failing == 0
	}
	return views, err
}

func (t *Tenant) count(sub webhook.Subscription, now webhook.Time) {
	if sub.Status == webhook.Deleted {
		return
	}
	switch sub.HealthState(now) {
	case webhook.StatePaused:
		t.Paused++
	case webhook.StateDisabled:
		t.Disabled++
	case webhook.StateFailing, webhook.StateHeld:
		t.Failing++
	}
	if sub.Health.Breaker.Open() {
		t.OpenBreakers++
	}
	t.Subscriptions++
	t.Pending += sub.Pending
}

// Tenants returns a page of the tenants in use whose id or name contains search, in any
// case, newest first.
func (h *History) Tenants(ctx context.Context, search string, paging input.Paging) (page input.Page[Tenant], err error) {
	size, err := paging.Size(input.MaxPage)
	if err != nil {
		return page, err
	}
	before, ok := webhook.ParseTime(cmp.Or(paging.Cursor, webhook.Never.String()))
	if !ok {
		return page, input.ErrCursor
	}
	found, err := h.store.Tenants(ctx, strings.ToLower(search), before, size+1)
	if err != nil {
		return page, err
	}
	listed := input.Cut(found, size, func(t *webhook.Tenant) string { return t.Created.String() })
	var names []string
	for _, tenant := range listed.Data {
		names = append(names, tenant.Name)
	}
	page.NextCursor = listed.NextCursor
	page.Data, err = h.tenantsNamed(ctx, names...)
	return page, err
}

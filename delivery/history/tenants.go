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
func (h *History) Tenant(ctx context.Context, name string) (view Tenant, err error) {
	tenant, all, err := h.store.TenantState(ctx, name)
	if err != nil {
		return view, err
	}
	view = Tenant{ID: tenant.Name, BacklogBytes: tenant.Backlog, EventsAccepted: tenant.Accepted}
	if tenant.ID != 0 {
		view.CreatedAt = new(tenant.Created.UTC())
	}
	for _, sub := range all {
		view.count(sub, h.store.Now())
	}
	view.Healthy = view.Disabled+view.Failing == 0
	profile, profileErr := h.store.Profile(ctx, tenant.ID)
	view.Profile = tenants.ViewOf(ctx, profile)
	view.Erasing, err = h.store.Erasing(ctx, tenant.Name)
	return view, cmp.Or(err, profileErr)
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
	listed := input.Cut(found, size, func(t *webhook.Tenant) string { return t.Created.String() })
	page = input.Page[Tenant]{Data: make([]Tenant, len(listed.Data)), NextCursor: listed.NextCursor}
	for i := 0; i < len(page.Data) && err == nil; i++ {
		page.Data[i], err = h.Tenant(ctx, listed.Data[i].Name)
	}
	return page, err
}

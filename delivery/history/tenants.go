package history

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/store"
)

// Tenant is a tenant's counts and health.
type Tenant struct {
	ID             string     `json:"id"`
	CreatedAt      *time.Time `json:"created_at"` // nil while it is unused
	Subscriptions  int        `json:"subscriptions"`
	Paused         int        `json:"paused"`
	Disabled       int        `json:"disabled"`
	OpenBreakers   int        `json:"open_breakers"`
	Healthy        bool       `json:"healthy"`
	Pending        int        `json:"pending"`
	BacklogBytes   int64      `json:"backlog_bytes"`
	EventsAccepted int64      `json:"events_accepted"`
	Erasing        bool       `json:"erasing"`
}

// Tenant returns one tenant's summary.
func (h *History) Tenant(ctx context.Context, name string) (Tenant, error) {
	state, err := h.store.TenantWithLanes(ctx, name)
	if err != nil {
		return Tenant{}, err
	}
	view := Tenant{ID: name, BacklogBytes: state.Backlog, EventsAccepted: state.Accepted}
	if state.Created != 0 {
		view.CreatedAt = new(state.Created.Time())
	}
	for _, lane := range state.Lanes {
		view.count(lane.State)
	}
	view.Healthy = view.Disabled+view.OpenBreakers == 0
	if state.Erased != 0 {
		job, err := h.store.Job(ctx, name, store.ErasureJob)
		view.Erasing = job != nil
		return view, err
	}
	return view, nil
}

func (t *Tenant) count(lane store.LaneState) {
	switch lane.Status {
	case store.Deleted:
		return
	case store.Paused:
		t.Paused++
	case store.Disabled:
		t.Disabled++
	}
	if lane.Breaker != nil {
		t.OpenBreakers++
	}
	t.Subscriptions++
	t.Pending += lane.Pending
}

// Tenants returns a page of the tenants in use whose id contains search, in any
// case, newest first.
func (h *History) Tenants(ctx context.Context, search string, paging input.Paging) (page input.Page[Tenant], err error) {
	size, err := paging.Size(input.MaxPage)
	if err != nil {
		return page, err
	}
	before, limit := store.LastPosition, size+1
	if paging.Cursor != "" && before.UnmarshalText([]byte(paging.Cursor)) != nil {
		return page, input.ErrCursor
	}
	if search = strings.ToLower(search); search != "" {
		limit = -1
	}
	entries, err := h.store.Tenants(ctx, before, limit)
	entries = slices.DeleteFunc(entries, func(e store.TenantEntry) bool { return !strings.Contains(strings.ToLower(e.Name), search) })
	listed := input.Cut(entries, size, func(e store.TenantEntry) string { return e.Created.String() })
	page = input.Page[Tenant]{Data: make([]Tenant, len(listed.Data)), NextCursor: listed.NextCursor}
	for i := 0; i < len(page.Data) && err == nil; i++ {
		page.Data[i], err = h.Tenant(ctx, listed.Data[i].Name)
	}
	return page, err
}

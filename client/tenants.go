package client

import (
	"context"
	"iter"
	"net/http"
	"time"
)

// Tenant makes the calls that concern one customer.
type Tenant struct {
	client *Client
	path   path
}

// Tenant returns the tenant with the given id. It makes no call: a tenant needs no creating.
func (c *Client) Tenant(id string) Tenant { return Tenant{client: c, path: v1.join("tenants", id)} }

// TenantSummary is a tenant's counts and health.
type TenantSummary struct {
	ID             string    `json:"id"`
	CreatedAt      time.Time `json:"created_at,omitzero"` // zero while it is unused
	Subscriptions  int       `json:"subscriptions"`
	Paused         int       `json:"paused"`
	Disabled       int       `json:"disabled"`
	OpenBreakers   int       `json:"open_breakers"`
	Healthy        bool      `json:"healthy"` // no subscription is disabled or has an open breaker
	Pending        int       `json:"pending"`
	BacklogBytes   int64     `json:"backlog_bytes"`
	EventsAccepted int64     `json:"events_accepted"`
	Erasing        bool      `json:"erasing"`
}

// Tenants lists the tenants in use whose id contains search, in any case, newest first.
func (c *Client) Tenants(ctx context.Context, search string) iter.Seq2[TenantSummary, error] {
	return list[TenantSummary](ctx, c, v1.join("tenants"), query{"search": search})
}

// Summary returns the tenant's counts and health.
func (t Tenant) Summary(ctx context.Context) (TenantSummary, error) {
	return call[TenantSummary](ctx, t.client, get(t.path, nil))
}

// Erase ends the tenant's tokens and deliveries at once, and starts to erase all of its data.
// Its summary says Erasing until that is done.
func (t Tenant) Erase(ctx context.Context) (TenantSummary, error) {
	return call[TenantSummary](ctx, t.client, change(http.MethodDelete, t.path, nil))
}

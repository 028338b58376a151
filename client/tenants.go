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
	Name           string    `json:"name"`
	CreatedAt      time.Time `json:"created_at,omitzero"` // zero while it is unused
	Subscriptions  int       `json:"subscriptions"`
	Paused         int       `json:"paused"`
	Disabled       int       `json:"disabled"`
	Failing        int       `json:"failing"` // subscriptions that are failing or held
	OpenBreakers   int       `json:"open_breakers"`
	Healthy        bool      `json:"healthy"` // no subscription is failing, held or disabled
	Pending        int       `json:"pending"`
	BacklogBytes   int64     `json:"backlog_bytes"`
	EventsAccepted int64     `json:"events_accepted"`
	Erasing        bool      `json:"erasing"`
}

// Tenants lists the tenants in use whose id or name contains search, in any case, newest first.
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

// TenantProfile is what a tenant is called, and where its mail goes.
type TenantProfile struct {
	Name              string            `json:"name"`
	Emails            []string          `json:"emails"`
	UnconfirmedEmails []string          `json:"unconfirmed_emails"` // added by a token, and not yet confirmed by their owners
	Metadata          map[string]string `json:"metadata"`
}

// TenantChange is an edit to a profile. A nil field stays as it is. A token may change only Emails.
type TenantChange struct {
	Name     *string            `json:"name,omitzero"`
	Emails   *[]string          `json:"emails,omitzero"`
	Metadata *map[string]string `json:"metadata,omitzero"`
}

// Profile returns the tenant's profile.
func (t Tenant) Profile(ctx context.Context) (TenantProfile, error) {
	return call[TenantProfile](ctx, t.client, get(t.path, nil))
}

// Update edits the tenant's profile.
func (t Tenant) Update(ctx context.Context, edit TenantChange) (TenantProfile, error) {
	return call[TenantProfile](ctx, t.client, change(http.MethodPut, t.path, edit).safeToRepeat())
}

package client

import (
	"context"
	"iter"
	"net/http"
	"time"
)

// Role is what an API key may do.
type Role string

// The roles.
const (
	Admin     Role = "admin"
	Publisher Role = "publisher" // publishes only
	Viewer    Role = "viewer"    // reads everything but secrets
	Support   Role = "support"   // a viewer that may replay, cancel, test, pause and resume
	Portal    Role = "portal"    // makes tenant tokens only
)

// Key is an API key.
type Key struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Role      Role      `json:"role"`
	CreatedAt time.Time `json:"created_at"`
	Key       string    `json:"key,omitzero"` // only from CreateKey: the service keeps just its hash
}

// CreateKey makes an API key.
func (c *Client) CreateKey(ctx context.Context, name string, role Role) (Key, error) {
	return call[Key](ctx, c, change(http.MethodPost, v1.join("keys"), struct {
		Name string `json:"name"`
		Role Role   `json:"role"`
	}{name, role}))
}

// Keys lists the API keys, newest first.
func (c *Client) Keys(ctx context.Context) iter.Seq2[Key, error] {
	return list[Key](ctx, c, v1.join("keys"), nil)
}

// RevokeKey ends an API key.
func (c *Client) RevokeKey(ctx context.Context, id string) error {
	return c.delete(ctx, v1.join("keys", id))
}

// Token lets a tenant manage its own subscriptions and read its own history.
type Token struct {
	ID        string    `json:"id"`
	Tenant    string    `json:"tenant"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`
	Actor     string    `json:"actor,omitzero"`
	ReadOnly  bool      `json:"read_only,omitzero"`
	ReturnURL string    `json:"return_url,omitzero"`
	Token     string    `json:"token,omitzero"`      // only from CreateToken
	PortalURL string    `json:"portal_url,omitzero"` // only from CreateToken; opens the portal, signed in
}

// CreateToken makes a token that lasts for lifetime, or for an hour if that is zero.
func (t Tenant) CreateToken(ctx context.Context, lifetime time.Duration) (Token, error) {
	return t.CreateTokenWith(ctx, TokenOptions{ExpiresIn: Duration(lifetime)})
}

// TokenOptions describe a token to make.
type TokenOptions struct {
	ExpiresIn Duration `json:"expires_in,omitzero"` // an hour when zero
	Actor     string   `json:"actor,omitzero"`      // who the person is, for the audit trail
	ReadOnly  bool     `json:"read_only,omitzero"`  // it changes nothing, and reveals no secret
	ReturnURL string   `json:"return_url,omitzero"` // where the portal leads back to
}

// CreateTokenWith makes a token with options.
func (t Tenant) CreateTokenWith(ctx context.Context, options TokenOptions) (Token, error) {
	return call[Token](ctx, t.client, change(http.MethodPost, t.path.join("tokens"), options))
}

// Tokens lists the tenant's live tokens, newest first.
func (t Tenant) Tokens(ctx context.Context) iter.Seq2[Token, error] {
	return list[Token](ctx, t.client, t.path.join("tokens"), nil)
}

// RevokeToken ends a token, and any portal sign-in made with it.
func (t Tenant) RevokeToken(ctx context.Context, id string) error {
	return t.client.delete(ctx, t.path.join("tokens", id))
}

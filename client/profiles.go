package client

import (
	"context"
	"iter"
	"net/http"

	"github.com/pombo/pombo/signing"
)

// SigningProfile is a named way to sign a request.
type SigningProfile struct {
	Name             string   `json:"name"`
	BuiltIn          bool     `json:"built_in"`
	OpenToReplay     bool     `json:"open_to_replay"` // it signs no timestamp
	HeaderNames      []string `json:"header_names"`
	*signing.Profile          // nil for a built-in one that no template can describe
}

var profiles = v1.join("signing-profiles")

// PutSigningProfile adds a profile, or replaces the one of that name for all who sign with it.
func (c *Client) PutSigningProfile(ctx context.Context, name string, profile signing.Profile) (SigningProfile, error) {
	return call[SigningProfile](ctx, c, change(http.MethodPut, profiles.join(name), profile).safeToRepeat())
}

// SigningProfiles lists the profiles, the built-in ones first.
func (c *Client) SigningProfiles(ctx context.Context) iter.Seq2[SigningProfile, error] {
	return list[SigningProfile](ctx, c, profiles, nil)
}

// SigningProfile returns one profile.
func (c *Client) SigningProfile(ctx context.Context, name string) (SigningProfile, error) {
	return call[SigningProfile](ctx, c, get(profiles.join(name), nil))
}

// DeleteSigningProfile deletes a profile. It fails with [ErrConflict] if that is in use or built in.
func (c *Client) DeleteSigningProfile(ctx context.Context, name string) error {
	return c.delete(ctx, profiles.join(name))
}

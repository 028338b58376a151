package subscriptions

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/pombo/pombo/internal/actor"
	"github.com/pombo/pombo/internal/audit"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/signing"
)

const (
	mostLiveSecrets = 3
	defaultGrace    = 24 * time.Hour
	longestGrace    = 30 * 24 * time.Hour
)

// private is the part of a subscription that is encrypted at rest.
type private struct {
	Secrets []secret          `json:"secrets"` // oldest first; the last is the current one
	Headers map[string]string `json:"headers"`
	Auth    *outbound.Auth    `json:"auth,omitzero"`
	TLS     outbound.TLS      `json:"tls,omitzero"`

	CertificateEnds time.Time `json:"certificate_ends,omitzero"`
}

type secret struct {
	Value   string    `json:"value"`
	Expires time.Time `json:"expires,omitzero"`

	key *signing.Key
}

func (s secret) liveAt(now time.Time) bool { return s.Expires.IsZero() || now.Before(s.Expires) }

func (p private) current() secret { return p.Secrets[len(p.Secrets)-1] }

// newSecret checks the caller's secret, or generates one for nil.
func newSecret(ctx context.Context, given *string, weak bool) (s secret, err error) {
	s.Value = strings.TrimSpace(*cmp.Or(given, new(signing.GenerateSecret())))
	switch {
	case weak && actor.Of(ctx).IsTenant():
		return s, problem.Forbidden("weak_secret: takes an admin key")
	case s.Value == "" || len(s.Value) > 256 || strings.ContainsFunc(s.Value, unicode.IsControl):
		return s, problem.Invalid("secret: must be 16 to 256 bytes of text; leave it out to have one generated")
	case len(s.Value) < 16 && !weak:
		return s, problem.Invalid("secret: must be 16 to 256 bytes of text; leave it out to have one generated, or set weak_secret with an admin key")
	}
	if s.key, err = signing.NewKey(s.Value); err != nil {
		return s, problem.Invalid("secret: %v", err)
	}
	return s, nil
}

// Credentials are what a subscription's requests sign and log in with.
type Credentials struct {
	Keys    []*signing.Key // those that are live, oldest first
	Headers map[string]string
	Auth    *outbound.Auth
	TLS     outbound.TLS
}

// Credentials fails if this node lacks the encryption key.
func (s *Subscription) Credentials(now time.Time) (Credentials, error) {
	c := Credentials{Headers: s.private.Headers, Auth: s.private.Auth, TLS: s.private.TLS}
	for _, secret := range s.private.Secrets {
		if secret.liveAt(now) {
			c.Keys = append(c.Keys, secret.key)
		}
	}
	return c, s.privateErr
}

// Secret is a subscription's current secret, in the forms that verifiers take.
type Secret struct {
	Secret         string `json:"secret"`
	StandardSecret string `json:"standard_secret"`
	PublicKey      string `json:"public_key,omitzero"` // with the ed25519 profile
}

// Secret returns the current secret to the caller who has just made it. Anyone else gets it from Reveal.
func (s *Subscription) Secret() (Secret, error) {
	if s.privateErr != nil {
		return Secret{}, s.privateErr
	}
	current := s.private.current()
	shown := Secret{Secret: current.Value, StandardSecret: current.key.StandardSecret()}
	if slices.Contains(s.Signing, "ed25519") {
		shown.PublicKey = current.key.PublicKey()
	}
	return shown, nil
}

// Reveal returns a subscription's current secret, once that is in the audit trail.
func (r *Registry) Reveal(ctx context.Context, s *Subscription) (Secret, error) {
	if err := audit.Write(ctx, r.store.DB(), audit.Action{Name: "secret.revealed", Tenant: s.Tenant, Subject: s.ID}); err != nil {
		return Secret{}, err
	}
	return s.Secret()
}

// Rotation replaces a secret. The old one goes on signing for the grace.
type Rotation struct {
	Secret     *string         `json:"secret"`
	WeakSecret bool            `json:"weak_secret"`
	Grace      *input.Duration `json:"grace"`
}

// Rotate gives a subscription a new secret.
func (r *Registry) Rotate(ctx context.Context, tenant, id string, rotation Rotation) (Secret, error) {
	next, err := newSecret(ctx, rotation.Secret, rotation.WeakSecret)
	if err != nil {
		return Secret{}, err
	}
	grace := defaultGrace
	if rotation.Grace != nil {
		grace = time.Duration(*rotation.Grace)
	}
	if grace > longestGrace {
		return Secret{}, problem.Invalid("grace: may be 30d at most")
	}
	rotated, err := r.edit(ctx, tenant, id, "secret.rotated", func(e *edit) error {
		e.private.Secrets = rotate(e.private.Secrets, next, time.Now(), grace)
		return r.checkSigning(ctx, e)
	})
	if err != nil {
		return Secret{}, err
	}
	return rotated.Secret()
}

// rotate ends the current secret after grace. Earlier secrets keep their own
// grace, unless this one is zero.
func rotate(secrets []secret, next secret, now time.Time, grace time.Duration) []secret {
	var live []secret
	for _, old := range secrets {
		if old.Expires.IsZero() {
			old.Expires = now.Add(grace)
		}
		if grace > 0 && old.liveAt(now) && old.Value != next.Value {
			live = append(live, old)
		}
	}
	return append(slices.Delete(live, 0, max(0, len(live)+1-mostLiveSecrets)), next)
}

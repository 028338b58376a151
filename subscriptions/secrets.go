package subscriptions

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/pombo/pombo/internal/input"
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
}

type secret struct {
	Value   string    `json:"value"`
	Expires time.Time `json:"expires,omitzero"`

	key *signing.Key
}

func (s secret) liveAt(now time.Time) bool { return s.Expires.IsZero() || now.Before(s.Expires) }

// newSecret checks the caller's secret, or generates one for nil.
func newSecret(given *string) (secret, error) {
	if given == nil {
		return secret{Value: signing.GenerateSecret()}, nil
	}
	value := strings.TrimSpace(*given)
	if len(value) < 16 || len(value) > 256 || strings.ContainsFunc(value, unicode.IsControl) {
		return secret{}, problem.Invalid("secret: must be 16 to 256 bytes of text; leave it out to have one generated")
	}
	return secret{Value: value}, nil
}

// Credentials returns the live signing keys, oldest first, and the
// subscription's own headers. It fails if this node lacks the encryption key.
func (s *Subscription) Credentials(now time.Time) (keys []*signing.Key, headers map[string]string, err error) {
	for _, secret := range s.private.Secrets {
		if secret.liveAt(now) {
			keys = append(keys, secret.key)
		}
	}
	return keys, s.private.Headers, s.privateErr
}

// Secret is a subscription's current secret, in the forms that verifiers take.
type Secret struct {
	Secret         string `json:"secret"`
	StandardSecret string `json:"standard_secret"`
}

// Secret returns the current secret.
func (s *Subscription) Secret() (Secret, error) {
	if s.privateErr != nil {
		return Secret{}, s.privateErr
	}
	current := s.private.Secrets[len(s.private.Secrets)-1]
	return Secret{current.Value, current.key.StandardSecret()}, nil
}

// Rotation replaces a secret. The old one goes on signing for the grace.
type Rotation struct {
	Secret *string         `json:"secret"`
	Grace  *input.Duration `json:"grace"`
}

// Rotate gives a subscription a new secret.
func (r *Registry) Rotate(ctx context.Context, tenant, id string, rotation Rotation) (Secret, error) {
	next, err := newSecret(rotation.Secret)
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
	rotated, err := r.edit(ctx, tenant, id, func(e *edit) error {
		e.private.Secrets = rotate(e.private.Secrets, next, time.Now(), grace)
		return nil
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

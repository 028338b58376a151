// Package subscriptions holds a tenant's URLs, with their secrets and the events
// that they want.
package subscriptions

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pombo/pombo/internal/expr"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/webhook"
)

// Defaults are the operator's settings for subscriptions that have none.
type Defaults struct {
	Timeout       input.Duration
	RetrySchedule []input.Duration
	Signing       []string
}

// Subscription is a subscription as it was when it was read. It is read-only and shared.
type Subscription struct {
	webhook.Subscription
	document
	Tenant string
	Target *url.URL
	Shaper Shaper

	defaults   Defaults
	filter     func() (*expr.Filter, error)
	private    private
	privateErr error // this node lacks the key
}

// document is the settings as the store keeps them.
type document struct {
	CreatedAt   time.Time `json:"created_at"`
	UpdatedAt   time.Time `json:"updated_at"`
	Settings    `json:"settings"`
	HeaderNames []string `json:"header_names"`
	Sealed      sealed   `json:"sealed"`
}

// AttemptTimeout returns how long one attempt may take.
func (s *Subscription) AttemptTimeout() time.Duration {
	return time.Duration(cmp.Or(s.Timeout, s.defaults.Timeout))
}

// Schedule returns the wait before each retry.
func (s *Subscription) Schedule() []input.Duration {
	if s.RetrySchedule != nil {
		return s.RetrySchedule
	}
	return s.defaults.RetrySchedule
}

// ETag names the subscription as it is now. Every change gives it another.
func (s *Subscription) ETag() string { return fmt.Sprintf(`"%d-%d"`, s.Number, s.Version) }

// Unreadable returns an error if this node cannot decrypt the subscription's secrets.
func (s *Subscription) Unreadable() error {
	if s == nil {
		return nil
	}
	return s.privateErr
}

// WantsType reports whether the subscription's patterns cover an event type.
func (s *Subscription) WantsType(eventType string) bool {
	return len(s.EventTypes) == 0 || slices.ContainsFunc(s.EventTypes, func(pattern string) bool { return covers(pattern, eventType) })
}

// covers matches a pattern in which * stands for any text. path.Match would stop at a slash.
func covers(pattern, name string) bool {
	part, pattern, wild := strings.Cut(pattern, "*")
	name, found := strings.CutPrefix(name, part)
	if !wild {
		return found && name == ""
	}
	for found {
		if part, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(name, part)
		}
		_, name, found = strings.Cut(name, part)
	}
	return false
}

// ExactTypes returns the event types that the subscription wants, or nil if it wants all or uses a pattern.
func (s *Subscription) ExactTypes() []string {
	if slices.ContainsFunc(s.EventTypes, func(pattern string) bool { return strings.Contains(pattern, "*") }) {
		return nil
	}
	return s.EventTypes
}

// Wants reports whether the subscription wants an event. If its filter cannot tell, the
// error says why, and is expr.ErrMissing where that only means no match.
func (s *Subscription) Wants(ctx context.Context, event *expr.Event) (bool, error) {
	if wanted := s.WantsType(event.Type); !wanted || s.Filter == "" {
		return wanted, nil
	}
	filter, err := s.filter()
	if err != nil {
		return false, err
	}
	return filter.Matches(ctx, event)
}

// WantsStored is Wants for an event from the store, which must have its data if there is a filter.
func (s *Subscription) WantsStored(ctx context.Context, event *webhook.Event) (bool, error) {
	if s.Filter == "" {
		return s.WantsType(event.Type), nil
	}
	candidate, err := candidateOf(event)
	if err != nil {
		return false, err
	}
	return s.Wants(ctx, candidate)
}

// prepare leaves the expressions to be compiled when they are first used, since most reads need neither.
func (s *Subscription) prepare() {
	source := s.Filter
	s.Shaper, s.filter = s.Format.Shaper(), sync.OnceValues(func() (*expr.Filter, error) { return expr.CompileFilter(source) })
}

// compile checks the expressions as they are now.
func (s *Subscription) compile() (err error) {
	if s.prepare(); s.Filter != "" {
		_, err = s.filter()
	}
	if s.Transform != "" && err == nil {
		_, err = s.Shaper.transform()
	}
	return err
}

// With returns the subscription as it would be with another filter, body or transform.
func (s *Subscription) With(change Change) (*Subscription, error) {
	changed := *s
	settings, err := change.applyTo(s.Settings, s.defaults)
	changed.Settings = settings
	return &changed, cmp.Or(err, changed.compile())
}

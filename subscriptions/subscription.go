// Package subscriptions holds a tenant's URLs, with their secrets and the events
// that they want.
package subscriptions

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/webhook"
)

// Body is what a subscription gets as a request's body.
type Body string

// The kinds of body.
const (
	Envelope Body = "envelope"
	Raw      Body = "raw" // the data alone
)

// Settings are the parts of a subscription that its owner sets and may read back.
type Settings struct {
	URL           string            `json:"url"`
	Description   string            `json:"description"`
	Metadata      map[string]string `json:"metadata"`
	Body          Body              `json:"body"`
	EventTypes    []string          `json:"event_types"`
	Filter        string            `json:"filter"`
	Ordered       bool              `json:"ordered"`
	CatchUp       bool              `json:"catch_up"` // a document of format 1 lacks it, which means false
	MaxInFlight   int               `json:"max_in_flight"`
	RateLimit     float64           `json:"rate_limit,omitzero"`
	Timeout       input.Duration    `json:"timeout,omitzero"`        // the operator's when zero
	RetrySchedule []input.Duration  `json:"retry_schedule,omitzero"` // the operator's when nil
	RetryStatuses []int             `json:"retry_statuses"`
}

// Defaults are the operator's settings for subscriptions that have none.
type Defaults struct {
	Timeout       input.Duration
	RetrySchedule []input.Duration
}

// Subscription is a subscription as it was when it was read. It is read-only and shared.
type Subscription struct {
	webhook.Subscription
	document
	Tenant string
	Target *url.URL

	defaults   Defaults
	filter     *filter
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

// WantsType reports whether the subscription's patterns cover an event type.
func (s *Subscription) WantsType(eventType string) bool {
	return len(s.EventTypes) == 0 || slices.ContainsFunc(s.EventTypes, func(pattern string) bool {
		prefix, isPrefix := strings.CutSuffix(pattern, "*")
		return pattern == eventType || isPrefix && strings.HasPrefix(eventType, prefix)
	})
}

// ExactTypes returns the event types that the subscription wants, or nil unless it names each.
func (s *Subscription) ExactTypes() []string {
	if slices.ContainsFunc(s.EventTypes, func(pattern string) bool { return strings.HasSuffix(pattern, "*") }) {
		return nil
	}
	return s.EventTypes
}

// Wants reports whether the subscription wants an event. An event that the
// filter cannot evaluate is not wanted, and the error says why.
func (s *Subscription) Wants(event *Candidate) (bool, error) {
	if !s.WantsType(event.Type) {
		return false, nil
	}
	if s.filter == nil {
		return true, nil
	}
	return s.filter.matches(event)
}

package subscriptions

import (
	"context"
	"fmt"
	"time"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

// View is a subscription as callers see it: no secret, no header values, and
// the operator's defaults where it has no setting of its own.
type View struct {
	ID     string `json:"id"`
	Tenant string `json:"tenant"`
	Settings
	HeaderNames    []string                   `json:"header_names"`
	Auth           *AuthView                  `json:"auth"`
	TLS            *TLSView                   `json:"tls"`
	OldSecretEnds  *time.Time                 `json:"previous_secret_expires_at"` // during a rotation
	Status         webhook.SubscriptionStatus `json:"status"`
	Paused         bool                       `json:"paused"`
	DisabledReason string                     `json:"disabled_reason,omitzero"`
	Health         Health                     `json:"health"`
	CreatedAt      time.Time                  `json:"created_at"`
	UpdatedAt      time.Time                  `json:"updated_at"`
	ETag           string                     `json:"-"`

	number int
}

// AuthView is a subscription's auth, less its credentials.
type AuthView struct {
	Type     string   `json:"type"`
	TokenURL string   `json:"token_url,omitzero"`
	Scopes   []string `json:"scopes,omitzero"`
	Audience string   `json:"audience,omitzero"`
}

// TLSView is a subscription's tls, less its PEM.
type TLSView struct {
	CertificateEnds *time.Time `json:"cert_expires_at"` // nil without a client certificate
	HasCA           bool       `json:"has_ca"`
	Legacy          bool       `json:"legacy"`
}

// BreakerState is whether a subscription's deliveries flow.
type BreakerState string

// The breaker's states. Half-open lets one delivery probe.
const (
	Closed   BreakerState = "closed"
	Open     BreakerState = "open"
	HalfOpen BreakerState = "half_open"
)

// Health is how a subscription is doing.
type Health struct {
	State           webhook.HealthState `json:"state"`
	LastFailure     *Failure            `json:"last_failure"`
	Breaker         BreakerState        `json:"breaker"`
	HeldUntil       *time.Time          `json:"held_until"`
	Pending         int                 `json:"pending"`
	InFlight        int                 `json:"in_flight"`
	FailingSince    *time.Time          `json:"failing_since"`
	FilterErrors    int                 `json:"filter_errors"`
	LastFilterError string              `json:"last_filter_error,omitzero"`
}

// Failure is a subscription's latest attempt that did not succeed.
type Failure struct {
	DeliveryID string    `json:"delivery_id"`
	At         time.Time `json:"at"`
	StatusCode *int      `json:"status_code"`
	Error      *string   `json:"error"`
}

func lastFailureOf(s *Subscription) *Failure {
	last := s.Health.LastFailure
	if last.At == 0 {
		return nil
	}
	failure := &Failure{DeliveryID: webhook.DeliveryKey{SubscriptionKey: s.SubscriptionKey, Position: last.Position}.ID(), At: *last.At.Shown()}
	if last.StatusCode != 0 {
		failure.StatusCode = &last.StatusCode
	}
	if last.Error != "" {
		failure.Error = &last.Error
	}
	return failure
}

func healthOf(s *Subscription, flights map[webhook.DeliveryKey]store.Flight, now webhook.Time) Health {
	health := Health{
		State: s.HealthState(now), LastFailure: lastFailureOf(s),
		Breaker: Closed, Pending: s.Pending, FailingSince: s.Health.FailingSince.Shown(),
		FilterErrors: s.FilterErrors, LastFilterError: s.LastFilterError,
	}
	probing := false
	for key, flight := range flights {
		if key.SubscriptionKey == s.SubscriptionKey {
			health.InFlight++
			probing = probing || flight.Probe
		}
	}
	breaker := s.Health.Breaker
	switch {
	case breaker.Open() && (probing || breaker.ProbeAt <= now):
		health.Breaker = HalfOpen
	case breaker.Open():
		health.Breaker = Open
	}
	if held := max(s.Health.HeldUntil, breaker.ProbeAt); held > now {
		health.HeldUntil = held.Shown()
	}
	return health
}

// Get returns a subscription as it is now.
func (r *Registry) Get(ctx context.Context, tenant, id string) (*Subscription, error) {
	set, err := r.Reload(ctx, tenant)
	if err != nil {
		return nil, err
	}
	return set.ByID(id)
}

// Show returns a subscription as callers see it.
func (r *Registry) Show(ctx context.Context, s *Subscription) (View, error) {
	flights, err := r.store.Flights(ctx, s.TenantID)
	return r.viewOf(s, flights), err
}

// List returns a page of a tenant's subscriptions, newest first.
func (r *Registry) List(ctx context.Context, tenant string, paging input.Paging) (input.Page[View], error) {
	set, err := r.Reload(ctx, tenant)
	if err != nil {
		return input.Page[View]{}, err
	}
	flights, err := r.store.Flights(ctx, set.Tenant.ID)
	if err != nil {
		return input.Page[View]{}, err
	}
	views := make([]View, len(set.All))
	for i, s := range set.All {
		views[i] = r.viewOf(s, flights)
	}
	return input.PageOf(views, paging, func(v View) string { return fmt.Sprintf("%010d", v.number) })
}

func (r *Registry) viewOf(s *Subscription, flights map[webhook.DeliveryKey]store.Flight) View {
	view := View{
		ID: s.ID, Tenant: s.Tenant, Settings: s.Settings, HeaderNames: s.HeaderNames,
		Status: s.Status, Paused: s.Status == webhook.Paused, DisabledReason: s.DisabledReason,
		Health: healthOf(s, flights, r.store.Now()), CreatedAt: s.CreatedAt, UpdatedAt: s.UpdatedAt, ETag: s.ETag(), number: s.Number,
	}
	if auth := s.private.Auth; auth != nil {
		view.Auth = &AuthView{auth.Type, auth.TokenURL, auth.Scopes, auth.Audience}
	}
	if tls := s.private.TLS; tls != (outbound.TLS{}) {
		view.TLS = &TLSView{webhook.TimeOf(s.private.CertificateEnds).Shown(), tls.CA != "", tls.Legacy}
	}
	for _, old := range s.private.Secrets {
		if old.Expires.After(time.Now()) {
			view.OldSecretEnds = webhook.TimeOf(old.Expires).Shown()
		}
	}
	view.Timeout, view.RetrySchedule = input.Duration(s.AttemptTimeout()), s.Schedule()
	return view
}

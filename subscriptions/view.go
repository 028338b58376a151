package subscriptions

import (
	"context"
	"fmt"
	"time"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/store"
)

// View is a subscription as callers see it: no secret, no header values, and
// the operator's defaults where it has no setting of its own.
type View struct {
	ID     string `json:"id"`
	Tenant string `json:"tenant"`
	Settings
	HeaderNames    []string         `json:"header_names"`
	Status         store.LaneStatus `json:"status"`
	Paused         bool             `json:"paused"`
	DisabledReason string           `json:"disabled_reason,omitzero"`
	Health         Health           `json:"health"`
	CreatedAt      time.Time        `json:"created_at"`
	UpdatedAt      time.Time        `json:"updated_at"`

	lane int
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
	Breaker         BreakerState `json:"breaker"`
	HeldUntil       *time.Time   `json:"held_until"`
	Pending         int          `json:"pending"`
	InFlight        int          `json:"in_flight"`
	FailingSince    *time.Time   `json:"failing_since"`
	FilterErrors    int          `json:"filter_errors"`
	LastFilterError string       `json:"last_filter_error,omitzero"`
}

// HealthOf describes a lane at a moment.
func HealthOf(lane store.LaneState, now time.Time) Health {
	health := Health{Breaker: Closed, Pending: lane.Pending, InFlight: lane.Flying}
	held := lane.Hold
	if breaker := lane.Breaker; breaker != nil {
		health.Breaker, held = Open, max(held, breaker.ProbeAt)
		if breaker.Probe != "" || !breaker.ProbeAt.Time().After(now) {
			health.Breaker = HalfOpen
		}
	}
	if held.Time().After(now) {
		health.HeldUntil = new(held.Time())
	}
	if lane.Failing != 0 {
		health.FailingSince = new(lane.Failing.Time())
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

// Show returns a subscription with its current health.
func (r *Registry) Show(ctx context.Context, s *Subscription) (View, error) {
	state, err := r.store.TenantWithLanes(ctx, s.Lane.Tenant)
	if err != nil {
		return View{}, err
	}
	views, err := r.views(ctx, &Set{Tenant: state, All: []*Subscription{s}})
	if err != nil {
		return View{}, err
	}
	return views[0], nil
}

// List returns a page of a tenant's subscriptions, newest first.
func (r *Registry) List(ctx context.Context, tenant string, paging input.Paging) (input.Page[View], error) {
	set, err := r.Reload(ctx, tenant)
	if err != nil {
		return input.Page[View]{}, err
	}
	views, err := r.views(ctx, set)
	if err != nil {
		return input.Page[View]{}, err
	}
	return input.PageOf(views, paging, func(v View) string { return fmt.Sprintf("%010d", v.lane) })
}

func (r *Registry) views(ctx context.Context, set *Set) ([]View, error) {
	lanes := make([]int, len(set.All))
	for i, s := range set.All {
		lanes[i] = s.Lane.Number
	}
	failures, err := r.store.FilterErrors(ctx, set.Tenant.Name, lanes)
	if err != nil {
		return nil, err
	}
	views := make([]View, len(set.All))
	for i, s := range set.All {
		lane := set.Tenant.Lane(s.Lane.Number)
		view := View{
			ID: s.ID, Tenant: s.Lane.Tenant, Settings: s.Settings, HeaderNames: s.HeaderNames,
			Status: s.Status, Paused: s.Status == store.Paused, DisabledReason: lane.Reason,
			Health: HealthOf(lane, set.Tenant.Now.Time()), CreatedAt: s.CreatedAt, UpdatedAt: s.UpdatedAt, lane: s.Lane.Number,
		}
		view.Timeout, view.RetrySchedule = input.Duration(s.AttemptTimeout()), s.Schedule()
		view.Health.FilterErrors, view.Health.LastFilterError = failures[i].Count, failures[i].Last
		views[i] = view
	}
	return views, nil
}

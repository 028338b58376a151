package subscriptions

import (
	"context"
	"net/url"

	"github.com/go-json-experiment/json"

	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
)

const cachedTenants = 50_000

// Set is a tenant's subscriptions at one version. It is read-only and shared.
type Set struct {
	Tenant *store.Tenant
	All    []*Subscription // oldest first
}

// ByID returns a subscription, or an error that says there is none.
func (set *Set) ByID(id string) (*Subscription, error) {
	for _, s := range set.All {
		if s.ID == id {
			return s, nil
		}
	}
	return nil, problem.NotFound("tenant %s has no subscription %.140q", set.Tenant.Name, id)
}

// ByLane returns a subscription, or nil.
func (set *Set) ByLane(number int) *Subscription {
	for _, s := range set.All {
		if s.Lane.Number == number {
			return s
		}
	}
	return nil
}

// Cached returns a tenant's subscriptions as this node last saw them. The store
// refuses work that was based on an old version, so they may be out of date.
func (r *Registry) Cached(ctx context.Context, tenant string) (*Set, error) {
	if set, ok := r.cache.Get(tenant); ok {
		return set, nil
	}
	return r.Reload(ctx, tenant)
}

// AtVersion returns the subscription of a lane, at that version or a later one,
// or nil if it has been deleted.
func (r *Registry) AtVersion(ctx context.Context, lane store.Lane, version store.Position) (*Subscription, error) {
	if set, ok := r.cache.Get(lane.Tenant); ok {
		if s := set.ByLane(lane.Number); s != nil && s.Version == version {
			return s, nil
		}
	}
	set, err := r.Reload(ctx, lane.Tenant)
	if err != nil {
		return nil, err
	}
	return set.ByLane(lane.Number), nil
}

// Reload returns a tenant's subscriptions as they are now.
func (r *Registry) Reload(ctx context.Context, tenant string) (*Set, error) {
	state, err := r.store.TenantWithLanes(ctx, tenant)
	if err != nil {
		return nil, err
	}
	known, _ := r.cache.Get(tenant)
	set := &Set{Tenant: state}
	for i, lane := range state.Lanes {
		if lane.State.Status == store.Deleted {
			continue
		}
		var s *Subscription
		if known != nil {
			s = known.ByLane(lane.Number)
		}
		if s == nil || s.Version != lane.State.Version {
			if s, err = r.parse(tenant, lane); err != nil {
				return nil, err
			}
		}
		set.All, state.Lanes[i].Document = append(set.All, s), ""
	}
	r.cache.Add(tenant, set)
	return set, nil
}

func (r *Registry) parse(tenant string, lane store.TenantLane) (*Subscription, error) {
	s := &Subscription{
		Lane: store.Lane{Tenant: tenant, Number: lane.Number}, Version: lane.State.Version, Status: lane.State.Status,
		defaults: r.config.Defaults,
	}
	err := json.Unmarshal([]byte(lane.Document), &s.document)
	if err == nil {
		s.Target, err = url.Parse(s.URL)
	}
	if err == nil {
		s.filter, err = compileFilter(s.Filter)
	}
	s.private, s.privateErr = r.config.Keyring.open(s.Sealed, s.owner())
	return s, err
}

func (s *Subscription) owner() string { return s.Lane.Tenant + "/" + s.ID }

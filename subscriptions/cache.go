package subscriptions

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"net/url"
	"slices"

	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

const cachedTenants = 50_000

// Set is a tenant's subscriptions at one version. It is read-only and shared.
type Set struct {
	Tenant *webhook.Tenant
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

// ByNumber returns a subscription, or nil.
func (set *Set) ByNumber(number int) *Subscription {
	if i, found := slices.BinarySearchFunc(set.All, number, func(s *Subscription, n int) int { return s.Number - n }); found {
		return set.All[i]
	}
	return nil
}

// Cached is InUse with the subscriptions as this node last saw them. It is safe for them to be out of
// date, since the store refuses events that were matched against an old version.
func (r *Registry) Cached(ctx context.Context, tenant string) (*Set, error) {
	if set, ok := r.cache.Get(tenant); ok && set.Tenant.ID != 0 {
		return set, nil
	}
	return r.InUse(ctx, tenant)
}

// Reload returns a tenant's subscriptions as they are now.
func (r *Registry) Reload(ctx context.Context, name string) (*Set, error) {
	tenant, all, err := r.store.Subscriptions(ctx, name)
	if err != nil {
		return nil, err
	}
	known, _ := r.cache.Get(name)
	set := &Set{Tenant: tenant}
	for _, stored := range all {
		s := known.unchanged(stored)
		if s == nil {
			if s, err = r.parse(stored); err != nil {
				return nil, err
			}
		}
		set.All = append(set.All, s)
	}
	r.cache.Add(name, set)
	return set, nil
}

// InUse is Reload for a caller that is about to write: it creates the tenant if need be.
func (r *Registry) InUse(ctx context.Context, name string) (*Set, error) {
	set, err := r.Reload(ctx, name)
	if err != nil || set.Tenant.ID != 0 {
		return set, err
	}
	if err := r.store.CreateTenant(ctx, name); err != nil {
		return nil, err
	}
	return r.Reload(ctx, name)
}

// unchanged returns a stored subscription with the settings that set has parsed
// already, or nil if set has none of that version.
func (set *Set) unchanged(stored store.Subscription) *Subscription {
	if set == nil || set.Tenant.ID != stored.TenantID {
		return nil
	}
	known := set.ByNumber(stored.Number)
	if known == nil || known.Version != stored.Version {
		return nil
	}
	s := *known
	s.Subscription = stored.Subscription
	return &s
}

// ByKey returns those of the subscriptions that have not been deleted, as they
// are now.
func (r *Registry) ByKey(ctx context.Context, keys []webhook.SubscriptionKey) (map[webhook.SubscriptionKey]*Subscription, error) {
	all, err := r.store.SubscriptionsByKey(ctx, keys)
	found := make(map[webhook.SubscriptionKey]*Subscription, len(all))
	for _, stored := range all {
		s, damage := r.parse(stored)
		s.privateErr = cmp.Or(damage, s.privateErr) // it holds back this subscription alone
		found[s.SubscriptionKey] = s
	}
	return found, err
}

func (r *Registry) parse(stored store.Subscription) (*Subscription, error) {
	s := &Subscription{Subscription: stored.Subscription, Tenant: stored.Tenant, defaults: r.config.Defaults}
	err := json.Unmarshal([]byte(stored.Document), &s.document)
	if err == nil {
		s.Target, err = url.Parse(s.URL)
	}
	if len(s.Signing) == 0 {
		s.Signing = []string{DefaultProfile}
	}
	s.prepare()
	s.private, s.privateErr = r.config.Keyring.open(s.Sealed, s.Owner())
	return s, err
}

// Owner names the subscription among those of all tenants.
func (s *Subscription) Owner() string { return s.Tenant + "/" + s.ID }

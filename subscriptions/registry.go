package subscriptions

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/oklog/ulid/v2"

	"github.com/pombo/pombo/internal/audit"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/signing"
)

// Config is the operator's settings for subscriptions.
type Config struct {
	Keyring       Keyring
	Guard         outbound.Guard
	Defaults      Defaults
	MostPerTenant int
	Pombo         *signing.Scheme // the profile of that name, with the operator's header
}

// Registry creates, changes and finds subscriptions. A change holds on every
// node from the moment that its method returns.
type Registry struct {
	Profiles *Profiles

	store   *store.Store
	queue   changeQueue
	config  Config
	cache   *lru.Cache[string, *Set]
	writers [64]sync.Mutex // by tenant; writers on this node take turns, so that they seldom have to start over
}

// A changeQueue tells a subscription's scheduler that the subscription has changed.
type changeQueue interface {
	Changed(webhook.SubscriptionKey)
}

// NewRegistry returns a Registry.
func NewRegistry(s *store.Store, queue changeQueue, config Config) *Registry {
	cache, _ := lru.New[string, *Set](cachedTenants) // fails only on a size below one
	return &Registry{Profiles: NewProfiles(s, config.Pombo), store: s, queue: queue, config: config, cache: cache}
}

// Create adds a subscription. A repeat of a draft with the caller's own id
// returns the existing one, with created false.
func (r *Registry) Create(ctx context.Context, tenant string, draft Draft) (s *Subscription, created bool, err error) {
	e, err := r.newEdit(ctx, tenant, draft)
	if err != nil {
		return nil, false, err
	}
	s, err = r.write(ctx, tenant, func(set *Set) (*edit, error) {
		if created, err = r.isNew(set, e, &draft); !created {
			return nil, err
		}
		return e, nil
	}, e.ID)
	return s, created, err
}

// Check returns the error that Create would, whether it would create a subscription, and how many more the tenant may have.
func (r *Registry) Check(ctx context.Context, tenant string, draft Draft) (isNew bool, spare int, err error) {
	e, err := r.newEdit(ctx, tenant, draft)
	if err != nil {
		return false, 0, err
	}
	set, err := r.Reload(ctx, tenant)
	if err != nil {
		return false, 0, err
	}
	isNew, err = r.isNew(set, e, &draft)
	return isNew, max(0, r.config.MostPerTenant-len(set.All)), err
}

func (r *Registry) newEdit(ctx context.Context, tenant string, draft Draft) (*edit, error) {
	e := &edit{Tenant: tenant, defaults: r.config.Defaults, action: "subscription.created"}
	e.ID, e.Status, e.CreatedAt = *cmp.Or(draft.ID, new("sub_"+ulid.Make().String())), webhook.Active, now()
	first, err := newSecret(ctx, draft.Secret, draft.WeakSecret)
	if err := cmp.Or(input.ID.Check("id", e.ID), err); err != nil {
		return nil, err
	}
	e.private.Secrets = []secret{first}
	return e, r.apply(ctx, e, &draft.Change)
}

func (r *Registry) isNew(set *Set, e *edit, draft *Draft) (bool, error) {
	switch existing, _ := set.ByID(e.ID); {
	case existing == nil && len(set.All) >= r.config.MostPerTenant:
		return false, problem.Invalid("tenant %s has %d subscriptions, the limit; delete one, or raise --max-subscriptions", e.Tenant, len(set.All))
	case existing != nil && !existing.repeats(e.Subscription, draft):
		return false, problem.Conflict("id: subscription %s exists with other settings; change it with PATCH, or choose another id", e.ID)
	default:
		return existing == nil, nil
	}
}

func (s *Subscription) repeats(other Subscription, draft *Draft) bool {
	// These two defaults depend on when the subscription was created.
	if !draft.CatchUp.Given {
		other.CatchUp = s.CatchUp
	}
	if !draft.Signing.Given {
		other.Signing = s.Signing
	}
	mine, theirs := s.private, other.private
	return s.privateErr == nil && len(audit.Diff(s.Settings, other.Settings)) == 0 &&
		maps.Equal(canonical(mine.Headers), canonical(theirs.Headers)) && len(audit.Diff(mine.Auth, theirs.Auth)) == 0 && mine.TLS == theirs.TLS &&
		(draft.Secret == nil || mine.current().Value == theirs.current().Value)
}

// Update changes a subscription.
func (r *Registry) Update(ctx context.Context, tenant, id string, change Change) (*Subscription, error) {
	return r.edit(ctx, tenant, id, "subscription.updated", func(e *edit) error {
		if !input.IfMatch(change.IfMatch).Allows(e.ETag()) {
			return problem.New(http.StatusPreconditionFailed, "subscription %s has changed since it was read; read it again, and repeat the change", id)
		}
		return r.apply(ctx, e, &change)
	})
}

// Pause makes a subscription's deliveries wait.
func (r *Registry) Pause(ctx context.Context, tenant, id string) (*Subscription, error) {
	return r.edit(ctx, tenant, id, "subscription.paused", func(e *edit) error {
		e.Status = webhook.Paused
		return nil
	})
}

// Resume makes a subscription active, closes its breaker, lifts any hold, and sends its scheduled retries now.
func (r *Registry) Resume(ctx context.Context, tenant, id string) (*Subscription, error) {
	return r.edit(ctx, tenant, id, "subscription.resumed", func(e *edit) error {
		e.resume()
		return nil
	})
}

// Delete removes a subscription and cancels its pending deliveries. Its history stays.
func (r *Registry) Delete(ctx context.Context, tenant, id string) error {
	_, err := r.edit(ctx, tenant, id, "subscription.deleted", func(e *edit) error {
		e.Status = webhook.Deleted
		return nil
	})
	return err
}

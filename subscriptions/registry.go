package subscriptions

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"maps"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/oklog/ulid/v2"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

// Config is the operator's settings for subscriptions.
type Config struct {
	Keyring         Keyring
	Guard           outbound.Guard
	Defaults        Defaults
	MostPerTenant   int
	SignatureHeader string // in canonical form
}

// Registry creates, changes and finds subscriptions. A change holds on every
// node from the moment that its method returns.
type Registry struct {
	store   *store.Store
	queue   changeQueue
	config  Config
	cache   *lru.Cache[string, *Set]
	writers [64]sync.Mutex // by tenant; spares concurrent writers from starting over
}

// A changeQueue tells a subscription's scheduler that the subscription has changed.
type changeQueue interface {
	Changed(webhook.SubscriptionKey)
}

// NewRegistry returns a Registry.
func NewRegistry(s *store.Store, queue changeQueue, config Config) *Registry {
	cache, _ := lru.New[string, *Set](cachedTenants) // fails only on a size below one
	return &Registry{store: s, queue: queue, config: config, cache: cache}
}

// edit is a subscription on its way to the store.
type edit struct {
	Subscription
	reset   bool // close the breaker and lift a hold
	resumed bool // send the scheduled retries now
}

// Create adds a subscription. A repeat of a draft with the caller's own id
// returns the existing one, with created false.
func (r *Registry) Create(ctx context.Context, tenant string, draft Draft) (s *Subscription, created bool, err error) {
	e := &edit{Subscription: Subscription{Tenant: tenant, defaults: r.config.Defaults}}
	e.ID, e.Status, e.CreatedAt = "sub_"+ulid.Make().String(), webhook.Active, now()
	if draft.ID != nil {
		e.ID = *draft.ID
	}
	first, err := newSecret(draft.Secret)
	e.private.Secrets = []secret{first}
	if err := errors.Join(input.ID.Check("id", e.ID), err, r.apply(e, &draft.Change)); err != nil {
		return nil, false, err
	}

	s, err = r.write(ctx, tenant, func(set *Set) (*edit, error) {
		existing, _ := set.ByID(e.ID)
		switch created = existing == nil; {
		case created && len(set.All) >= r.config.MostPerTenant:
			return nil, problem.Invalid("tenant %s has %d subscriptions, the limit; delete one, or raise --max-subscriptions", tenant, len(set.All))
		case created:
			return e, nil
		case !existing.repeats(e.Subscription, &draft):
			return nil, problem.Conflict("id: subscription %s exists with other settings; change it with PATCH, or choose another id", e.ID)
		}
		return nil, nil
	}, e.ID)
	return s, created, err
}

func (s *Subscription) repeats(other Subscription, draft *Draft) bool {
	if !draft.CatchUp.Given {
		other.CatchUp = s.CatchUp // its default depends on the release that created the subscription
	}
	mine, _ := json.Marshal(s.Settings, json.Deterministic(true))
	theirs, _ := json.Marshal(other.Settings, json.Deterministic(true))
	current, err := s.Secret()
	return err == nil && bytes.Equal(mine, theirs) && maps.Equal(s.private.Headers, other.private.Headers) &&
		(draft.Secret == nil || current.Secret == other.private.Secrets[0].Value)
}

// Update changes a subscription.
func (r *Registry) Update(ctx context.Context, tenant, id string, change Change) (*Subscription, error) {
	return r.edit(ctx, tenant, id, func(e *edit) error { return r.apply(e, &change) })
}

// Pause makes a subscription's deliveries wait.
func (r *Registry) Pause(ctx context.Context, tenant, id string) (*Subscription, error) {
	return r.Update(ctx, tenant, id, Change{Paused: input.Given(true)})
}

// Resume makes a subscription active, closes its breaker, lifts any hold, and sends its scheduled retries now.
func (r *Registry) Resume(ctx context.Context, tenant, id string) (*Subscription, error) {
	return r.edit(ctx, tenant, id, func(e *edit) error {
		e.Status, e.reset, e.resumed = webhook.Active, true, true
		return nil
	})
}

// Delete removes a subscription and cancels its pending deliveries. Its history stays.
func (r *Registry) Delete(ctx context.Context, tenant, id string) error {
	_, err := r.edit(ctx, tenant, id, func(e *edit) error {
		e.Status = webhook.Deleted
		return nil
	})
	return err
}

// apply checks a change and makes it.
func (r *Registry) apply(e *edit, change *Change) (err error) {
	before := e.Target
	if e.Settings, err = change.applyTo(e.Settings); err != nil {
		return err
	}
	if e.Target, err = url.Parse(e.URL); err != nil {
		return err
	}
	if before == nil || *before != *e.Target {
		if err := r.config.Guard.CheckURL(e.Tenant, e.Target); err != nil {
			return problem.Invalid("url: %s: %v", e.Target.Hostname(), err)
		}
		e.reset = true // what the old endpoint did says nothing of the new one
	}
	switch {
	case change.Headers.Given:
		e.private.Headers, err = normalHeaders(change.Headers.Value, r.config.SignatureHeader)
	case len(e.private.Headers) > 0 && !sameOrigin(before, e.Target):
		err = problem.Invalid("headers: must be given again, or as {}, when url moves to another origin, so that they are not sent there unasked")
	}
	if err != nil {
		return err
	}
	switch {
	case change.Paused.Value:
		e.Status = webhook.Paused
	case change.Paused.Given && e.Status == webhook.Paused:
		e.Status, e.resumed = webhook.Active, true
	}
	_, err = compileFilter(e.Filter)
	return err
}

func (r *Registry) edit(ctx context.Context, tenant, id string, change func(*edit) error) (*Subscription, error) {
	return r.write(ctx, tenant, func(set *Set) (*edit, error) {
		current, err := set.ByID(id)
		if err != nil {
			return nil, err
		}
		e := &edit{Subscription: *current}
		return e, errors.Join(current.privateErr, change(e))
	}, id)
}

// write stores what decide makes of the tenant's current subscriptions, starting
// over if another node changes them first. It returns the one with the given id.
func (r *Registry) write(ctx context.Context, tenant string, decide func(*Set) (*edit, error), id string) (*Subscription, error) {
	writer := &r.writers[crc32.ChecksumIEEE([]byte(tenant))%uint32(len(r.writers))]
	writer.Lock()
	defer writer.Unlock()
	for {
		set, err := r.Reload(ctx, tenant)
		if err != nil {
			return nil, err
		}
		e, err := decide(set)
		if err == nil && e != nil {
			if err = r.save(ctx, set, e); err == nil {
				set, err = r.Reload(ctx, tenant)
			}
		}
		switch {
		case errors.Is(err, store.ErrStale):
		case err != nil, e != nil && e.Status == webhook.Deleted:
			return nil, err
		default:
			return set.ByID(id)
		}
	}
}

func (r *Registry) save(ctx context.Context, set *Set, e *edit) (err error) {
	if set.Tenant.ID == 0 {
		return cmp.Or(r.store.CreateTenant(ctx, e.Tenant), store.ErrStale) // start over, now with a tenant
	}
	e.TenantID, e.UpdatedAt, e.HeaderNames = set.Tenant.ID, now(), slices.Sorted(maps.Keys(e.private.Headers))
	if e.Sealed, err = r.config.Keyring.seal(e.private, e.owner()); err != nil {
		return err
	}
	document, err := json.Marshal(e.document)
	if err != nil {
		return err
	}
	err = r.store.SaveSubscription(ctx, store.SubscriptionChange{
		SubscriptionKey: e.SubscriptionKey, TenantVersion: set.Tenant.Version, ID: e.ID, Status: e.Status, Reset: e.reset, RetryNow: e.resumed,
		Document: string(document), EncryptionKey: e.Sealed.Key,
	})
	if err == nil && e.Number != 0 {
		r.queue.Changed(e.SubscriptionKey)
	}
	return err
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

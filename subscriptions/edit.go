package subscriptions

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"hash/crc32"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/pombo/pombo/internal/audit"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/signing"
)

// An edit is a subscription on its way to the store.
type edit struct {
	Subscription
	before  *Subscription // nil for a new one
	action  string        // in the audit trail; empty if nobody asked for the edit
	reset   bool          // close the breaker and lift a hold
	resumed bool          // send the scheduled retries now
}

// apply checks a change and makes it.
func (r *Registry) apply(ctx context.Context, e *edit, change *Change) (err error) {
	if e.Settings, err = change.applyTo(e.Settings, r.config.Defaults); err != nil {
		return err
	}
	switch {
	case change.Paused.Value:
		e.Status = webhook.Paused
	case change.Paused.Given && e.Status == webhook.Paused:
		e.resume()
	}
	return cmp.Or(r.applyEndpoint(e, *change), r.checkSigning(ctx, e), e.compile())
}

func (e *edit) resume() { e.Status, e.reset, e.resumed = webhook.Active, true, true }

// checkSigning makes sure that the profiles fit each other, the headers and a new secret.
func (r *Registry) checkSigning(ctx context.Context, e *edit) error {
	schemes, err := r.Profiles.Schemes(ctx, e.Signing)
	if err != nil {
		return err
	}
	if err := signing.Clash(schemes...); err != nil {
		return problem.Invalid("signing: %v", err)
	}
	headers, current := canonical(e.private.Headers), e.private.current()
	if _, given := headers["Webhook-Id"]; given { // a profile may write it, and otherwise pombo does
		return problem.Invalid("headers: Webhook-Id is the sender's to set")
	}
	for i, scheme := range schemes {
		for _, name := range scheme.HeaderNames() {
			name = http.CanonicalHeaderKey(name)
			if _, given := headers[name]; given || name == "Authorization" && e.private.Auth != nil {
				return problem.Invalid("headers: %s is set by the signing profile %s", name, e.Signing[i])
			}
		}
		inUse := e.before != nil && e.before.private.current().Value == current.Value && slices.Contains(e.before.Signing, e.Signing[i])
		if err := scheme.CheckKey(current.key); err != nil && !inUse {
			return problem.Invalid("secret: for the signing profile %s: %v", e.Signing[i], err)
		}
	}
	return nil
}

func (r *Registry) edit(ctx context.Context, tenant, id, action string, change func(*edit) error) (*Subscription, error) {
	return r.write(ctx, tenant, func(set *Set) (*edit, error) {
		current, err := set.ByID(id)
		if err != nil || current.privateErr != nil {
			return nil, cmp.Or(err, current.Unreadable())
		}
		e := &edit{Subscription: *current, before: current, action: action}
		return e, change(e)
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
		case errors.Is(err, store.ErrNoProfile):
			return nil, problem.Invalid("signing: %v", err)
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
	if e.Sealed, err = r.config.Keyring.seal(e.private, e.Owner()); err != nil {
		return err
	}
	change := store.SubscriptionChange{
		SubscriptionKey: e.SubscriptionKey, TenantVersion: set.Tenant.Version, ID: e.ID, Status: e.Status, Reset: e.reset, RetryNow: e.resumed,
		EncryptionKey: e.Sealed.Key, StoredProfiles: r.Profiles.own(e.Signing), CertificateEnds: webhook.TimeOf(e.private.CertificateEnds),
		Audit: audit.Action{Name: e.action, Subject: e.ID, Changes: e.changes()}, Notice: e.notice(),
	}
	if len(change.StoredProfiles) > 0 {
		change.Profiles = e.Signing
	}
	if e.before != nil && (e.before.Format != e.Format || e.Status == webhook.Deleted) {
		change.Past, err = marshal(e.before.Format)
	}
	change.NewFilter = e.before != nil && e.before.Filter != e.Filter
	change.DropCatchUp = e.before != nil && e.before.CatchUp && !e.CatchUp
	if err == nil {
		change.Document, err = marshal(e.document)
	}
	if err == nil {
		err = r.store.SaveSubscription(ctx, change)
	}
	if err == nil && e.Number != 0 {
		r.queue.Changed(e.SubscriptionKey)
	}
	return err
}

func marshal(value any) (string, error) {
	document, err := json.Marshal(value, json.Deterministic(true))
	return string(document), err
}

// changes names a credential that has changed, and never gives its value.
func (e *edit) changes() audit.Changes {
	type shown struct {
		Settings
		Status webhook.SubscriptionStatus `json:"status"`
	}
	var before any
	var was private
	if e.before != nil {
		before, was = shown{e.before.Settings, e.before.Status}, e.before.private
	}
	changes := audit.Diff(before, shown{e.Settings, e.Status})
	for name, same := range map[string]bool{
		"headers": maps.Equal(was.Headers, e.private.Headers), "auth": reflect.DeepEqual(was.Auth, e.private.Auth),
		"tls": was.TLS == e.private.TLS, "secret": len(was.Secrets) > 0 && was.current().Value == e.private.current().Value,
	} {
		if !same {
			changes[name] = audit.Change{}
		}
	}
	return changes
}

func (e *edit) notice() string {
	if e.before == nil || e.Status == webhook.Deleted {
		return webhook.AuditNotice + e.action
	}
	return webhook.AuditNotice + "subscription.updated"
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

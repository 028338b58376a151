// Package history answers what happened: tenants, events, deliveries and the feed.
package history

import (
	"context"
	"time"

	"github.com/pombo/pombo/internal/actor"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

// History is safe for concurrent use.
type History struct {
	store         *store.Store
	subscriptions *subscriptions.Registry
	watchers      watchers
}

// New returns a History.
func New(s *store.Store, registry *subscriptions.Registry) *History {
	return &History{store: s, subscriptions: registry, watchers: watchers{byTenant: map[string]map[chan struct{}]bool{}, closed: make(chan struct{})}}
}

// dueBy returns the time after which scheduled events are hidden from the caller, or zero if none is.
// The operator may yet cancel one, so a tenant's token sees it only once it is due.
func (h *History) dueBy(ctx context.Context) webhook.Time {
	if actor.Of(ctx).IsTenant() {
		return h.store.Now()
	}
	return 0
}

// Period is a range of times of acceptance; a zero end is open.
type Period struct {
	Since time.Time // included
	Until time.Time // left out
}

// Positions returns the first position in the period and the first after it.
func (p Period) Positions() (from, before webhook.Position) {
	from, before = 0, webhook.Never
	if !p.Since.IsZero() {
		from = webhook.TimeOf(p.Since)
	}
	if !p.Until.IsZero() {
		before = webhook.TimeOf(p.Until)
	}
	return from, before
}

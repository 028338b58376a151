// Package history answers what happened: tenants, events, deliveries and the feed.
package history

import (
	"time"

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

// Package history answers what happened: events, deliveries and the feed. It
// gives the same answers whether an event is in Redis or in the archive, and
// moves events from one to the other and out of both.
package history

import (
	"context"
	"log/slog"
	"time"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/subscriptions"
)

// Archive keeps finished events outside Redis. Its reads mean what the methods
// of store.Store with the same names do.
type Archive interface {
	Events(ctx context.Context, q store.EventQuery) ([]store.Position, error)
	Deliveries(ctx context.Context, q store.DeliveryQuery) ([]store.DeliveryKey, error)
	Scheduled(ctx context.Context, tenant string, after store.Place, until store.Position, limit int) ([]store.Place, error)
	Positions(ctx context.Context, tenant string, ids []string) ([]store.Position, error)
	Load(ctx context.Context, tenant string, positions []store.Position, parts store.Parts) ([]*store.Record, error)

	// Put makes whole records durable, all or none. Each replaces any copy
	// whose Finished is not later than its own.
	Put(ctx context.Context, records []*store.Record) error
	// Expire removes up to limit records that finished, and whose turn came,
	// before a time, oldest first. First it calls note with each tenant's last
	// place among them, and removes nothing if that fails.
	Expire(ctx context.Context, before time.Time, limit int, note func(map[string]store.Place) error) (removed int, err error)
	// Erase removes up to limit of a tenant's records, up to a position, and
	// keeps a Put that is under way from bringing any back.
	Erase(ctx context.Context, tenant string, upTo store.Position, limit int) (removed int, err error)
}

// Config says how long events stay where.
type Config struct {
	Retention    time.Duration
	Archive      Archive // nil keeps everything in Redis
	ArchiveAfter time.Duration
}

// History is safe for concurrent use.
type History struct {
	store         *store.Store
	subscriptions *subscriptions.Registry
	config        Config
	log           *slog.Logger
	watchers      watchers
	movers        []mover // by partition
	expiryFault   fault
}

// New returns a History.
func New(s *store.Store, registry *subscriptions.Registry, config Config, log *slog.Logger) *History {
	return &History{
		store: s, subscriptions: registry, config: config, log: log,
		watchers: watchers{closed: make(chan struct{})}, movers: make([]mover, len(s.Partitions())),
	}
}

// Period is a range of times of acceptance; a zero end is open.
type Period struct {
	Since time.Time // included
	Until time.Time // left out
}

// Positions returns the first position in the period and the first after it.
func (p Period) Positions() (from, before store.Position) {
	from, before = 0, store.LastPosition
	if !p.Since.IsZero() {
		from = store.PositionAt(p.Since)
	}
	if !p.Until.IsZero() {
		before = store.PositionAt(p.Until)
	}
	return from, before
}

package history

import (
	"cmp"
	"context"
	"errors"

	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
)

// InRedis runs change on the record that find returns, once that is in Redis.
// It starts over if the record leaves for the archive first.
func (h *History) InRedis(ctx context.Context, tenant string, find func() (*store.Record, error), change func(*store.Event) error) error {
	for range 5 {
		record, err := find()
		if err == nil && record.Archived {
			err = h.recallWhole(ctx, tenant, record)
		}
		if err == nil {
			err = change(record.Event)
		}
		if !errors.Is(err, store.ErrAbsent) {
			return err
		}
	}
	return problem.Unavailable("the event", store.ErrAbsent)
}

func (h *History) recallWhole(ctx context.Context, tenant string, record *store.Record) error {
	if h.store.PartitionOf(tenant).IsFull() {
		return store.ErrFull
	}
	_, whole, err := h.Reload(ctx, &store.Tenant{Name: tenant}, []*store.Record{record}, store.Whole)
	if err != nil {
		return err
	}
	return h.Recall(ctx, tenant, whole)
}

// EraseEvent removes an event's data and cancels its pending deliveries. Its id stays taken.
func (h *History) EraseEvent(ctx context.Context, tenant, id string) error {
	find := func() (*store.Record, error) { return h.Record(ctx, tenant, id, store.Parts{}) }
	return h.InRedis(ctx, tenant, find, func(event *store.Event) error {
		if err := h.store.EraseEvent(ctx, event); err != nil {
			return err
		}
		if upTo, err := h.archivedUpTo(ctx, tenant); err != nil || upTo < event.Position {
			return err
		}
		return h.eraseArchivedCopy(ctx, event)
	})
}

// Redis's copy hides the archive's, but the bytes must go too.
func (h *History) eraseArchivedCopy(ctx context.Context, event *store.Event) error {
	copies, err := h.config.Archive.Load(ctx, event.Tenant, []store.Position{event.Position}, store.Parts{Deliveries: true})
	if err != nil || copies[0] == nil {
		return err
	}
	copies[0].Erase()
	return h.config.Archive.Put(ctx, copies)
}

// EraseSome takes one step of removing an erased tenant's events up to a
// position. It reports whether it removed any, and whether any are left.
func (h *History) EraseSome(ctx context.Context, tenant string, upTo store.Position) (progress, left bool, err error) {
	q := store.EventQuery{Tenant: tenant, To: upTo, OldestFirst: true, Limit: 250}
	positions, err := h.store.Events(ctx, q)
	if err == nil && len(positions) > 0 {
		if err = h.store.Purge(ctx, tenant, positions); err != nil {
			return false, true, err
		}
		q.Limit = 1
		first, err := h.store.Events(ctx, q)
		return len(first) == 0 || first[0] != positions[0], true, err
	}
	if err != nil || h.config.Archive == nil {
		return false, false, cmp.Or(err, h.store.Whole())
	}
	removed, err := h.config.Archive.Erase(ctx, tenant, upTo, stepEvents/2)
	return removed > 0, removed > 0, err
}

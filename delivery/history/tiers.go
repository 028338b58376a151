package history

import (
	"context"
	"slices"

	"github.com/pombo/pombo/internal/store"
)

// An event is in the archive before it leaves Redis, and stays there when a
// replay brings it back. So reading Redis first misses nothing, and Redis's copy
// is the true one.

// archivedUpTo returns a position that no archived event of the tenant is after,
// nor its turn, or zero if it has none. Call it after reading Redis.
func (h *History) archivedUpTo(ctx context.Context, tenant string) (store.Position, error) {
	if h.config.Archive == nil {
		return 0, h.store.Whole()
	}
	state, err := h.store.Tenant(ctx, tenant)
	if err != nil {
		return 0, err
	}
	return state.Archived.Turn, nil
}

// complete merges the archive's part into a page from Redis, unless all that
// could enter the page is from floor on and the archive has nothing so late.
func complete[K comparable](ctx context.Context, h *History, tenant string, page []K, floor store.Position,
	limit int, order func(a, b K) int, readArchive func() ([]K, error),
) ([]K, error) {
	upTo, err := h.archivedUpTo(ctx, tenant)
	if err != nil || upTo == 0 || upTo < floor {
		return page, err
	}
	archived, err := readArchive()
	return merge(page, archived, limit, order), err
}

func merge[K comparable](a, b []K, limit int, order func(a, b K) int) []K {
	all := slices.Compact(slices.SortedFunc(slices.Values(append(a, b...)), order))
	return all[:min(len(all), limit)]
}

// Positions returns those of the tenant's events that q selects.
func (h *History) Positions(ctx context.Context, tenant *store.Tenant, q store.EventQuery) ([]store.Position, error) {
	q.Tenant, q.From = tenant.Name, max(q.From, tenant.Erased+1)
	page, err := h.store.Events(ctx, q)
	if err != nil {
		return nil, err
	}
	floor := q.From
	if len(page) == q.Limit && !q.OldestFirst {
		floor = page[q.Limit-1]
	}
	return complete(ctx, h, q.Tenant, page, floor, q.Limit, q.Order, func() ([]store.Position, error) {
		return h.config.Archive.Events(ctx, q)
	})
}

func (h *History) deliveryKeys(ctx context.Context, q store.DeliveryQuery) ([]store.DeliveryKey, error) {
	page, err := h.store.Deliveries(ctx, q)
	if err != nil || q.Status == store.StatusPending {
		return page, err
	}
	floor := q.From
	if len(page) == q.Limit {
		floor = page[q.Limit-1].Position
	}
	newestFirst := func(a, b store.DeliveryKey) int { return b.Compare(a) }
	return complete(ctx, h, q.Tenant, page, floor, q.Limit, newestFirst, func() ([]store.DeliveryKey, error) {
		return h.config.Archive.Deliveries(ctx, q)
	})
}

func (h *History) scheduled(ctx context.Context, tenant *store.Tenant, after store.Place, limit int) ([]store.Place, error) {
	page, err := h.store.Scheduled(ctx, tenant.Name, after, tenant.Now, limit)
	if err != nil {
		return nil, err
	}
	return complete(ctx, h, tenant.Name, page, after.Turn, limit, store.Place.Compare, func() ([]store.Place, error) {
		return h.config.Archive.Scheduled(ctx, tenant.Name, after, tenant.Now, limit)
	})
}

// Load returns the records at positions, in their order, with nil for those
// that are not kept.
func (h *History) Load(ctx context.Context, tenant *store.Tenant, positions []store.Position, parts store.Parts) ([]*store.Record, error) {
	records, err := h.store.Load(ctx, tenant.Name, positions, parts)
	if err != nil {
		return nil, err
	}
	var missing []store.Position
	var places []int
	for i, position := range positions {
		if position <= tenant.Erased {
			records[i] = nil
		} else if records[i] == nil {
			missing, places = append(missing, position), append(places, i)
		}
	}
	if len(missing) == 0 {
		return records, nil
	}
	if upTo, err := h.archivedUpTo(ctx, tenant.Name); err != nil || upTo < slices.Min(missing) {
		return records, err
	}
	archived, err := h.config.Archive.Load(ctx, tenant.Name, missing, parts)
	for i, record := range archived {
		if records[places[i]] = record; record != nil {
			record.Archived = true
		}
	}
	return records, err
}

// pageBytes is about the most data that one page holds; a page that would hold
// more ends early.
const pageBytes = 16 << 20

// Reload loads more parts of the first of records whose data fits in a page.
// It returns how many of them that covers, and those of them that are still kept.
func (h *History) Reload(ctx context.Context, tenant *store.Tenant, records []*store.Record, parts store.Parts) (covered int, loaded []*store.Record, err error) {
	records = store.UpToSize(records, pageBytes)
	var positions []store.Position
	for _, record := range records {
		if record != nil {
			positions = append(positions, record.Event.Position)
		}
	}
	loaded, err = h.Load(ctx, tenant, positions, parts)
	return len(records), slices.DeleteFunc(loaded, isNil), err
}

func isNil(record *store.Record) bool { return record == nil }

// Find returns the records with the given event ids, with nil for those that
// are not kept.
func (h *History) Find(ctx context.Context, tenant *store.Tenant, ids []string, parts store.Parts) ([]*store.Record, error) {
	records := make([]*store.Record, len(ids))
	found := func(positions []store.Position) (all bool, err error) {
		for i := range positions {
			if records[i] != nil {
				positions[i] = 0
			}
		}
		loaded, err := h.Load(ctx, tenant, positions, parts)
		for i, record := range loaded {
			if record != nil && record.Event.ID() == ids[i] {
				records[i] = record
			}
		}
		return !slices.ContainsFunc(records, isNil), err
	}

	positions, err := h.store.Positions(ctx, tenant.Name, ids)
	if err != nil {
		return nil, err
	}
	for i, id := range ids {
		if position, generated := store.PositionIn(id); generated && positions[i] == 0 {
			positions[i] = position
		}
	}
	if all, err := found(positions); all || err != nil {
		return records, err
	}
	if h.config.Archive == nil {
		return records, h.store.Whole()
	}
	if tenant, err = h.store.Tenant(ctx, tenant.Name); err != nil || !slices.ContainsFunc(ids, tenant.MayHaveArchived) {
		return records, err
	}
	if positions, err = h.config.Archive.Positions(ctx, tenant.Name, ids); err == nil {
		_, err = found(positions)
	}
	return records, err
}

// MayHold reports whether any of the ids may be taken by an event that the
// store's own check would not see: one with a generated id, or an archived one.
func (h *History) MayHold(ctx context.Context, tenant *store.Tenant, ids []string) (bool, error) {
	for _, id := range ids {
		if _, generated := store.PositionIn(id); generated {
			return true, nil
		}
	}
	if h.config.Archive == nil || !slices.ContainsFunc(ids, tenant.MayHaveArchived) {
		return false, nil
	}
	positions, err := h.config.Archive.Positions(ctx, tenant.Name, ids)
	return slices.ContainsFunc(positions, func(p store.Position) bool { return p != 0 }), err
}

// Recall brings those of the records that came from the archive back into
// Redis, where they can be changed. They must be whole.
func (h *History) Recall(ctx context.Context, tenant string, records []*store.Record) error {
	archived := slices.DeleteFunc(slices.Clone(records), func(r *store.Record) bool { return !r.Archived })
	if len(archived) == 0 {
		return nil
	}
	return h.store.Restore(ctx, tenant, archived)
}

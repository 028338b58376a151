package history

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

// Search selects events or deliveries of all tenants.
type Search struct {
	ID     string // of an event or, among deliveries, of a delivery too
	Tag    string
	Status webhook.Status // of a delivery; an event has it if any of its deliveries does
	input.Paging
}

// A search by id or tag and by status looks at this many events at most. Its cursor goes on from there.
const longestSearch = 1000

const searchCursor = "%d_%d_%d"

func cursorOf(key webhook.DeliveryKey) string {
	return fmt.Sprintf(searchCursor, key.Position, key.TenantID, key.Number)
}

// start returns the size of a page, and the key that it comes after.
func (s Search) start() (size int, before webhook.DeliveryKey, err error) {
	if s.ID != "" && s.Tag != "" {
		return 0, before, problem.Invalid("tag: cannot go with id; give one of them")
	}
	if _, err := checkStatus(s.Status); err != nil {
		return 0, before, err
	}
	if before.Position = webhook.Never; s.Cursor != "" {
		if _, err := fmt.Sscanf(s.Cursor, searchCursor, &before.Position, &before.TenantID, &before.Number); err != nil {
			return 0, before, input.ErrCursor
		}
	}
	size, err = s.Size(input.MaxPage)
	return size, before, err
}

func (s Search) eventSearch(before webhook.EventKey, limit int) store.EventSearch {
	q := store.EventSearch{ID: s.ID, Before: before, Limit: limit}
	if s.Tag != "" {
		q.Term = store.TagTerm(s.Tag)
	}
	return q
}

// SearchEvents returns a page of all tenants' events, newest first.
func (h *History) SearchEvents(ctx context.Context, s Search) (page input.Page[Event], err error) {
	keys, err := h.searchEvents(ctx, s)
	if err != nil {
		return page, err
	}
	var tenants []webhook.TenantID
	var eventKeys []webhook.EventKey
	for _, key := range keys.Data {
		tenants, eventKeys = append(tenants, key.TenantID), append(eventKeys, key.Event())
	}
	names, err := h.store.TenantNames(ctx, tenants)
	if err != nil {
		return page, err
	}
	found, err := h.store.EventsByKey(ctx, eventKeys)
	if err != nil {
		return page, err
	}
	var events []*webhook.Event
	for _, key := range slices.Compact(eventKeys) {
		if e := found[key]; e != nil && names[key.TenantID] != "" && (s.ID == "" || s.ID == e.ID()) {
			events = append(events, e)
		}
	}
	page, err = h.pageOf(ctx, events, len(events), func(e *webhook.Event) string { return cursorOf(keyOf(e.EventKey)) })
	if page.NextCursor == nil && keys.NextCursor != nil {
		page.NextCursor = keys.NextCursor
	}
	return page, err
}

// keyOf returns a key that sorts before those of all of an event's deliveries.
func keyOf(event webhook.EventKey) webhook.DeliveryKey {
	return webhook.DeliveryKey{TenantID: event.TenantID, Position: event.Position}
}

func (h *History) searchEvents(ctx context.Context, s Search) (page input.Page[webhook.DeliveryKey], err error) {
	size, before, err := s.start()
	if err != nil {
		return page, err
	}
	if s.Status != "" {
		if page, err = h.searchDeliveries(ctx, s); page.NextCursor != nil && len(page.Data) == size {
			page.NextCursor = new(cursorOf(keyOf(page.Data[size-1].Event()))) // past that event's other deliveries
		}
		return page, err
	}
	events, err := h.store.SearchEvents(ctx, s.eventSearch(before.Event(), size+1))
	keys := make([]webhook.DeliveryKey, len(events))
	for i, event := range events {
		keys[i] = keyOf(event)
	}
	return input.Cut(keys, size, cursorOf), err
}

// SearchDeliveries returns a page of all tenants' deliveries, newest first.
func (h *History) SearchDeliveries(ctx context.Context, s Search) (page input.Page[Delivery], err error) {
	keys, err := h.searchDeliveries(ctx, s)
	if err != nil {
		return page, err
	}
	var tenants []webhook.TenantID
	for _, key := range keys.Data {
		tenants = append(tenants, key.TenantID)
	}
	names, err := h.store.TenantNames(ctx, tenants)
	if err != nil {
		return page, err
	}
	views, err := h.viewsOf(ctx, slices.DeleteFunc(keys.Data, func(key webhook.DeliveryKey) bool { return names[key.TenantID] == "" }))
	page.Data = slices.DeleteFunc(views, func(view Delivery) bool { return s.Status != "" && s.Status != view.Status })
	page.NextCursor = keys.NextCursor
	return page, err
}

func (h *History) searchDeliveries(ctx context.Context, s Search) (page input.Page[webhook.DeliveryKey], err error) {
	size, before, err := s.start()
	if err != nil {
		return page, err
	}
	if named, ok := webhook.ParseDeliveryID(math.MaxInt64, s.ID); ok {
		if s.Cursor != "" {
			named.TenantID = before.TenantID
		}
		keys, err := h.store.DeliveriesWithID(ctx, s.Status, named, size+1)
		return input.Cut(keys, size, cursorOf), err
	}
	if s.ID == "" && s.Tag == "" {
		keys, err := h.store.SearchDeliveries(ctx, s.Status, before, size+1)
		return input.Cut(keys, size, cursorOf), err
	}
	limit, from := size+2, before.Event()
	from.TenantID++ // includes the cursor's own event, which may have more deliveries
	if s.Status != "" {
		limit = longestSearch
	}
	events, err := h.store.SearchEvents(ctx, s.eventSearch(from, limit))
	if err != nil {
		return page, err
	}
	statuses, _ := checkStatus(s.Status)
	keys, err := h.store.DeliveriesOf(ctx, events, store.DeliveryQuery{Statuses: statuses, Before: before})
	if page = input.Cut(keys, size, cursorOf); page.NextCursor == nil && len(events) == limit {
		page.NextCursor = new(cursorOf(keyOf(events[limit-1])))
	}
	return page, err
}

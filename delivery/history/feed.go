package history

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/subscriptions"
)

const (
	maxFeedPage = 1000
	longestWait = 30 * time.Second
	longestScan = 1000 // events that one call looks at; the cursor goes on from there
	mostIndexes = 20   // of event types, that one call merges instead of looking at every event
	pollEvery   = 500 * time.Millisecond
)

// FeedFilter asks for the events after a cursor: none starts at the oldest
// kept, and "now" at the end.
type FeedFilter struct {
	Type           string
	SubscriptionID string
	Wait           time.Duration     // for an event, if there is none yet
	Yield          func(wait func()) // needed with Wait: runs each wait, and may let other work go on meanwhile
	input.Paging
}

// FeedPage is the bodies that receivers get, oldest first.
type FeedPage struct {
	Bodies     [][]byte
	NextCursor string
}

// feedReader is one call's walk along a feed.
type feedReader struct {
	*History
	tenant       *store.Tenant
	eventType    string
	subscription *subscriptions.Subscription
	indexes      []string // the event types to read; "" is all
	size         int
	cursor       feedCursor
	bodies       [][]byte
	bytes        int // of the events read, wanted or not
}

// Feed returns a tenant's events in the order accepted, with no gaps.
func (h *History) Feed(ctx context.Context, tenant string, filter FeedFilter) (FeedPage, error) {
	r, err := h.newFeedReader(ctx, tenant, filter)
	if err != nil {
		return FeedPage{}, err
	}
	news, stop := h.watch(tenant, filter.Wait > 0)
	defer stop()
	for deadline := time.Now().Add(filter.Wait); ; {
		atEnd, err := r.read(ctx)
		if err != nil {
			return FeedPage{}, err
		}
		if len(r.bodies) > 0 || !atEnd || !time.Now().Before(deadline) {
			return FeedPage{r.bodies, r.cursor.String()}, nil
		}
		filter.Yield(func() {
			select {
			case <-news:
			case <-time.After(min(pollEvery, time.Until(deadline))): // a scheduled event comes due unannounced
			case <-h.watchers.closed:
				deadline = time.Now()
			case <-ctx.Done():
			}
		})
		if err := ctx.Err(); err != nil {
			return FeedPage{}, err
		}
	}
}

func (h *History) newFeedReader(ctx context.Context, tenant string, filter FeedFilter) (r *feedReader, err error) {
	r = &feedReader{History: h, eventType: filter.Type, indexes: []string{filter.Type}}
	if filter.Wait > longestWait {
		return nil, problem.Invalid("wait: may be 30s at most")
	}
	if r.size, err = filter.Size(maxFeedPage); err != nil {
		return nil, err
	}
	if err := checkType(filter.Type); err != nil {
		return nil, err
	}
	if filter.SubscriptionID != "" {
		if r.subscription, err = h.subscriptions.Get(ctx, tenant, filter.SubscriptionID); err != nil {
			return nil, err
		}
		if types := r.subscription.ExactTypes(); filter.Type == "" && len(types) > 0 && len(types) <= mostIndexes {
			r.indexes = types
		}
	}
	if r.tenant, err = h.store.Tenant(ctx, tenant); err != nil {
		return nil, err
	}
	r.cursor, err = h.startOf(ctx, r.tenant, filter.Cursor)
	return r, err
}

// read walks on until it has a page or is at the end.
func (r *feedReader) read(ctx context.Context) (atEnd bool, err error) {
	start := r.cursor
	r.bytes = 0
	if r.tenant, err = r.store.Tenant(ctx, r.tenant.Name); err != nil {
		return false, err
	}
	for scanned := 0; !atEnd && len(r.bodies) < r.size && r.bytes < pageBytes && scanned < longestScan; {
		step := r.size - len(r.bodies)
		if r.subscription != nil && (r.readsEveryType() || r.subscription.Filter != "" || scanned > 0) {
			step = max(step, 250) // it may want few of them
		}
		places, err := r.nextPlaces(ctx, step)
		if err == nil {
			err = r.collect(ctx, places)
		}
		if err != nil {
			return false, err
		}
		scanned += len(places)
		atEnd = len(places) == 0 || len(places) < step && r.cursor.after == places[len(places)-1]
	}

	if atEnd && !r.readsEveryType() {
		if err := r.passOtherTypes(ctx); err != nil {
			return false, err
		}
	}
	// No event may later come in behind a cursor that has run ahead of the last one accepted.
	if after := r.cursor.after; after != start.after && after.Turn != after.Position {
		if _, err := r.store.Fence(ctx, r.tenant.Name); err != nil {
			return false, err
		}
	}

	now, err := r.store.Tenant(ctx, r.tenant.Name)
	if err == nil && start.hasGap(now.Expired) {
		err = problem.New(http.StatusGone, "cursor: events after it have expired; start again with no cursor for the oldest that are kept")
	}
	return atEnd, err
}

func (r *feedReader) readsEveryType() bool { return r.indexes[0] == "" }

func (r *feedReader) nextPlaces(ctx context.Context, limit int) ([]store.Place, error) {
	after := r.cursor.after
	from := after.Turn
	if after.Position >= after.Turn {
		from++
	}
	places, err := r.scheduled(ctx, r.tenant, after, limit)
	for i := 0; i < len(r.indexes) && err == nil; i++ {
		var positions []store.Position
		positions, err = r.Positions(ctx, r.tenant, store.EventQuery{Type: r.indexes[i], From: from, To: r.tenant.Now, OldestFirst: true, Limit: limit})
		accepted := make([]store.Place, len(positions))
		for i, position := range positions {
			accepted[i] = store.Place{Turn: position, Position: position}
		}
		places = merge(places, accepted, limit, store.Place.Compare)
	}
	return places, err
}

// passOtherTypes moves the cursor over the events that were not read, whose
// expiry would otherwise look like a gap.
func (r *feedReader) passOtherTypes(ctx context.Context) error {
	newest, err := r.Positions(ctx, r.tenant, store.EventQuery{From: r.cursor.after.Turn + 1, To: r.tenant.Now, Limit: 1})
	if len(newest) > 0 {
		r.cursor.after = store.Place{Turn: newest[0], Position: newest[0]}
	}
	return err
}

// collect adds the wanted events at places to the page, as far as they fit,
// and moves the cursor over those that it has dealt with.
func (r *feedReader) collect(ctx context.Context, places []store.Place) error {
	positions := make([]store.Position, len(places))
	for i, place := range places {
		positions[i] = place.Position
	}
	records, err := r.Load(ctx, r.tenant, positions, store.Parts{})
	if err != nil {
		return err
	}
	for i, record := range records {
		if record != nil && (record.Event.Place() != places[i] || !r.wantsType(record.Event.Type)) {
			records[i] = nil
		}
	}
	covered, records, err := r.Reload(ctx, r.tenant, records, store.Parts{Data: true})
	if err != nil {
		return err
	}
	for _, record := range slices.DeleteFunc(records, func(record *store.Record) bool { return record.Event.Erased }) {
		if err := r.add(record.Event); err != nil || len(r.bodies) == r.size {
			r.cursor.after = record.Event.Place()
			return err
		}
	}
	if covered > 0 {
		r.cursor.after = places[covered-1]
	}
	return nil
}

func (r *feedReader) wantsType(eventType string) bool {
	return (r.eventType == "" || r.eventType == eventType) && (r.subscription == nil || r.subscription.WantsType(eventType))
}

func (r *feedReader) add(event *store.Event) error {
	envelope, data, err := event.Body()
	if err != nil {
		return err
	}
	r.bytes += len(envelope)
	if r.subscription != nil {
		if wanted, _ := r.subscription.Wants(&subscriptions.Candidate{Type: event.Type, Data: data}); !wanted {
			return nil
		}
	}
	r.bodies = append(r.bodies, envelope)
	return nil
}

package history

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

const (
	maxFeedPage = 1000
	longestWait = 30 * time.Second
	longestScan = 1000 // events that one call looks at; the cursor goes on from there
	mostIndexes = 20   // of event types, that one call merges instead of looking at every event
	pollEvery   = 200 * time.Millisecond
	longestRead = 16 << 20 // bytes of events that one call reads, wanted or not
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
	tenant       *webhook.Tenant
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
			case <-time.After(min(pollEvery, time.Until(deadline))): // for other nodes' events, and for scheduled ones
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
	end, err := r.settledEnd(ctx)
	if err != nil {
		return false, err
	}
	atEnd = end < start.after.Due || end == start.after.Due && end <= start.after.Position
	for scanned := 0; !atEnd && len(r.bodies) < r.size && r.bytes < longestRead && scanned < longestScan; {
		step := r.size - len(r.bodies)
		if r.subscription != nil && (r.indexes[0] == "" || r.subscription.Filter != "" || scanned > 0) {
			step = max(step, 250) // it may want few of them
		}
		events, err := r.nextEvents(ctx, end, step)
		if err == nil {
			err = r.collect(ctx, events)
		}
		if err != nil {
			return false, err
		}
		scanned += len(events)
		atEnd = len(events) == 0 || len(events) < step && r.cursor.after == events[len(events)-1].Place()
	}
	// Move over the events of other types too, whose expiry would otherwise look like a gap.
	if last := (webhook.Place{Due: end, Position: end}); atEnd && r.indexes[0] != "" && last.Compare(r.cursor.after) > 0 {
		r.cursor.after = last
	}

	now, err := r.store.Tenant(ctx, r.tenant.Name)
	if err == nil && start.hasGap(now.Expired) {
		err = problem.New(http.StatusGone, "cursor: events after it have expired; start again with no cursor for the oldest that are kept")
	}
	return atEnd, err
}

// settledEnd returns a time up to which the feed is complete: no event can later
// come in at or before it. That is the last position given out, which is moved
// forward if a scheduled event has fallen due since.
func (r *feedReader) settledEnd(ctx context.Context) (end webhook.Time, err error) {
	if r.tenant, err = r.store.Tenant(ctx, r.tenant.Name); err != nil {
		return 0, err
	}
	end = r.tenant.LastPosition
	due, err := r.store.ScheduledEvents(ctx, r.tenant, webhook.Place{Due: end, Position: webhook.Never}, r.store.Now(), 1)
	if len(due) > 0 {
		return r.store.Fence(ctx, r.tenant.ID)
	}
	return end, err
}

// nextEvents merges the scheduled events after the cursor with those of each wanted type.
func (r *feedReader) nextEvents(ctx context.Context, end webhook.Time, limit int) ([]*webhook.Event, error) {
	after := r.cursor.after
	from := after.Due
	if after.Position >= after.Due {
		from++
	}
	events, err := r.store.ScheduledEvents(ctx, r.tenant, after, end, limit)
	for i := 0; i < len(r.indexes) && err == nil; i++ {
		var ofType []*webhook.Event
		ofType, err = r.store.Events(ctx, r.tenant, store.EventQuery{Type: r.indexes[i], From: from, To: end, OldestFirst: true, Unscheduled: true, Limit: limit})
		events = append(events, ofType...)
	}
	slices.SortFunc(events, func(a, b *webhook.Event) int { return a.Place().Compare(b.Place()) })
	events = slices.CompactFunc(events, func(a, b *webhook.Event) bool { return a.Position == b.Position }) // a type may be named twice
	return events[:min(len(events), limit)], err
}

// collect adds the wanted events to the page, as far as they fit, and moves the
// cursor over those that it has dealt with.
func (r *feedReader) collect(ctx context.Context, events []*webhook.Event) error {
	wanted := slices.DeleteFunc(slices.Clone(events), func(e *webhook.Event) bool { return !r.wantsType(e.Type) })
	covered, whole, err := r.store.WithData(ctx, wanted)
	if err != nil {
		return err
	}
	for _, event := range slices.DeleteFunc(whole, (*webhook.Event).Erased) {
		if err := r.add(ctx, event); err != nil || len(r.bodies) == r.size {
			r.cursor.after = event.Place()
			return err
		}
	}
	if covered < len(wanted) {
		r.cursor.after = wanted[covered-1].Place()
	} else if len(events) > 0 {
		r.cursor.after = events[len(events)-1].Place()
	}
	return nil
}

func (r *feedReader) wantsType(eventType string) bool {
	return (r.eventType == "" || r.eventType == eventType) && (r.subscription == nil || r.subscription.WantsType(eventType))
}

func (r *feedReader) add(ctx context.Context, event *webhook.Event) error {
	envelope, _, err := event.Body()
	if err != nil {
		return err
	}
	r.bytes += len(envelope)
	if r.subscription != nil {
		if wanted, _ := r.subscription.WantsStored(ctx, event); !wanted {
			return ctx.Err()
		}
	}
	r.bodies = append(r.bodies, envelope)
	return nil
}

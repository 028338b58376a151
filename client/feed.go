package client

import (
	"bytes"
	"context"
	"encoding/json"
	"iter"
	"time"
)

// CursorNow starts a feed at its end. The empty cursor starts it at the oldest event kept.
const CursorNow = "now"

const followWait = 25 * time.Second

// FeedQuery asks for the events after a cursor.
type FeedQuery struct {
	Cursor         string
	Type           string
	SubscriptionID string        // only the events that it wants
	PageSize       int           // 50 when zero, 1,000 at most
	Wait           time.Duration // for an event, if there is none yet; 30s at most
}

// FeedEvent is an event as receivers get it.
type FeedEvent struct {
	ID        string          `json:"id"`
	Tenant    string          `json:"tenant"`
	Type      string          `json:"type"`
	Timestamp time.Time       `json:"timestamp"`
	Data      json.RawMessage `json:"data"`

	// Body is the whole of it, byte for byte.
	Body []byte `json:"-"`
	// Cursor is where to start again once this event is handled. Doing so misses nothing, and may
	// repeat some of the events that came in the same page.
	Cursor string `json:"-"`
}

// UnmarshalJSON implements json.Unmarshaler.
func (e *FeedEvent) UnmarshalJSON(body []byte) error {
	type fields FeedEvent
	e.Body = bytes.Clone(body)
	return json.Unmarshal(body, (*fields)(e))
}

// FeedPage is a run of events, oldest first, and the cursor after them.
type FeedPage struct {
	Events     []FeedEvent `json:"data"`
	NextCursor string      `json:"next_cursor"`
}

// Feed returns one page of the tenant's events, in the order accepted and with no gaps. It
// fails with [ErrCursorExpired] rather than skip events that are no longer kept.
func (t Tenant) Feed(ctx context.Context, q FeedQuery) (FeedPage, error) {
	parameters := query{"cursor": q.Cursor, "type": q.Type, "subscription_id": q.SubscriptionID, "limit": countParameter(q.PageSize)}
	if q.Wait != 0 {
		parameters["wait"] = q.Wait.String()
	}
	next, err := call[FeedPage](ctx, t.client, get(t.path.join("feed"), parameters))
	if err == nil && next.NextCursor == "" {
		err = errNotPombo
	}
	for i := range next.Events {
		next.Events[i].Cursor = q.Cursor
	}
	if last := len(next.Events) - 1; last >= 0 {
		next.Events[last].Cursor = next.NextCursor
	}
	return next, err
}

// Follow yields the feed's events, and waits for more until ctx ends or the loop is left. If the
// loop goes on after an error that is [Temporary], Follow carries on where it was and loses
// nothing. Any other error, and ctx's, is the last thing that it yields.
func (t Tenant) Follow(ctx context.Context, q FeedQuery) iter.Seq2[FeedEvent, error] {
	return func(yield func(FeedEvent, error) bool) {
		for cursor, failures := q.Cursor, 0; ; {
			next, err := t.Feed(ctx, q.following(cursor))
			if err != nil {
				if !yield(FeedEvent{}, err) || !Temporary(err) {
					return
				}
				sleep(ctx, backoff(failures, err)) // if ctx ends, the next call says so
				failures++
				continue
			}
			for _, event := range next.Events {
				if !yield(event, nil) {
					return
				}
			}
			cursor, failures = next.NextCursor, 0
		}
	}
}

func (q FeedQuery) following(cursor string) FeedQuery {
	if q.Cursor = cursor; cursor == CursorNow {
		// "now" means a later place at each call, so exchange it for a fixed cursor before an event can be missed.
		q.Wait, q.PageSize = 0, 1
	} else if q.Wait == 0 {
		q.Wait = followWait
	}
	return q
}

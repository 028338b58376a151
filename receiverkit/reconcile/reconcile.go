// Package reconcile follows pombo's feed and gives a Receiver the events that never reached it.
// They pass through the same deduplication as webhooks, so those that did arrive are dropped.
//
// The Receiver must remember ids across restarts: use a Redis or SQL store, or an inbox.
package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/receiverkit"
	"github.com/pombo/pombo/receiverkit/internal/attempt"
)

const (
	longPoll         = 20 * time.Second
	defaultHeadStart = 10 * time.Second
	firstBackoff     = time.Second
	maxBackoff       = time.Minute
)

// Cursors keeps a place in the feed. The Redis and SQL stores are Cursors.
type Cursors interface {
	// LoadCursor returns "" if nothing is saved under the name.
	LoadCursor(ctx context.Context, name string) (string, error)
	SaveCursor(ctx context.Context, name, cursor string) error
}

// Options adjust a Reconciler. The zero value is ready to use.
type Options struct {
	// SkipHistory makes the very first run begin at the feed's end, not at the oldest event kept.
	SkipHistory bool

	// HeadStart is how long after its timestamp Run leaves an event to arrive as a webhook; 10
	// seconds when zero. A webhook that finds its event being handled from the feed is told to retry.
	HeadStart time.Duration

	// OnGap is told that events expired before they were read, and reading goes on from the oldest
	// that is kept. When it is nil, the Reconciler stops with ErrCursorExpired.
	OnGap func(error)

	// Logger gets a line for each failure that Run outlasts; slog.Default() when nil.
	Logger *slog.Logger
}

// Reconciler follows one feed for one Receiver. Running it in several processes is safe.
type Reconciler struct {
	feed       Feed
	tenant     client.Tenant
	receiver   *receiverkit.Receiver
	cursors    Cursors
	cursorName string
	options    Options
}

// New returns a Reconciler. The receiver's verifier must be Pombo, PomboRaw, Profile or Standard.
func New(feed Feed, receiver *receiverkit.Receiver, cursors Cursors, options Options) (*Reconciler, error) {
	tenant, err := feed.tenant()
	if err != nil {
		return nil, err
	}
	options.HeadStart = cmp.Or(options.HeadStart, defaultHeadStart)
	options.Logger = cmp.Or(options.Logger, slog.Default())
	name := url.PathEscape(receiver.Source()) + "/" + url.PathEscape(feed.Tenant) + "/" + url.PathEscape(feed.SubscriptionID)
	return &Reconciler{feed: feed, tenant: tenant, receiver: receiver, cursors: cursors, cursorName: name, options: options}, nil
}

// Run follows the feed until ctx ends, and then returns nil. It outlasts outages and failing
// handlers, and stops early only with ErrRejected or ErrCursorExpired.
func (r *Reconciler) Run(ctx context.Context) error {
	for backoff := firstBackoff; ctx.Err() == nil; {
		moved, err := r.step(ctx, longPoll, r.options.HeadStart)
		switch {
		case err == nil, errors.Is(err, ctx.Err()):
			backoff = firstBackoff
			if !moved { // pombo ends a long poll at once while it shuts down
				attempt.Pause(ctx, firstBackoff)
			}
		case errors.Is(err, ErrRejected), errors.Is(err, ErrCursorExpired):
			return err
		default:
			r.options.Logger.ErrorContext(ctx, "reconciler will try again", "tenant", r.feed.Tenant, "in", backoff, "error", err)
			attempt.Pause(ctx, backoff)
			backoff = min(2*backoff, maxBackoff)
		}
	}
	return nil
}

// CatchUp reads to the feed's end and returns, for a scheduled job. It stops at the first error.
func (r *Reconciler) CatchUp(ctx context.Context) error {
	for {
		if moved, err := r.step(ctx, 0, 0); err != nil || !moved {
			return err
		}
	}
}

// step processes the page after the saved cursor. The cursor moves only when all of it is safe.
func (r *Reconciler) step(ctx context.Context, wait, headStart time.Duration) (moved bool, err error) {
	cursor, err := r.cursors.LoadCursor(ctx, r.cursorName)
	if err != nil {
		return false, fmt.Errorf("load the cursor: %w", err)
	}
	next, err := r.read(ctx, cursor, wait)
	if err != nil {
		return false, err
	}
	if err := r.process(ctx, next.Events, headStart); err != nil {
		return false, err
	}
	if next.NextCursor == cursor {
		return false, nil
	}
	if err := r.cursors.SaveCursor(ctx, r.cursorName, next.NextCursor); err != nil {
		return false, fmt.Errorf("save the cursor: %w", err)
	}
	return true, nil
}

func (r *Reconciler) read(ctx context.Context, cursor string, wait time.Duration) (client.FeedPage, error) {
	if cursor == "" && r.options.SkipHistory {
		return r.page(ctx, client.CursorNow, 0)
	}
	next, err := r.page(ctx, cursor, wait)
	if errors.Is(err, ErrCursorExpired) && r.options.OnGap != nil {
		r.options.OnGap(err)
		return r.page(ctx, "", 0)
	}
	return next, err
}

// process stops at an event that may yet succeed, so that the feed's order is kept.
func (r *Reconciler) process(ctx context.Context, events []client.FeedEvent, headStart time.Duration) error {
	for _, event := range events {
		// Clocks differ a little, but a timestamp far ahead is the publisher's own, and not worth waiting for.
		if age := time.Since(event.Timestamp); age.Abs() < headStart {
			attempt.Pause(ctx, headStart-age)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if result := r.receiver.Reconcile(ctx, event.Body); result.Outcome.Status() >= http.StatusInternalServerError {
			return fmt.Errorf("event %q: %w", result.Event.ID, result.Err)
		}
	}
	return nil
}

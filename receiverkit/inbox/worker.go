package inbox

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/pombo/pombo/receiverkit"
	"github.com/pombo/pombo/receiverkit/internal/attempt"
)

const (
	alarmRetry    = time.Minute
	pruneInterval = time.Hour
	storeTimeout  = time.Minute
	maxErrorBytes = 4 << 10
)

// Run passes due events to handle until ctx ends, and then waits for the handlers that are
// running. It outlasts a database that is down. Use receiverkit.Routes and receiverkit.Typed to
// handle events by type.
func (b *Inbox) Run(ctx context.Context, handle receiverkit.Handler, options Options) {
	w := &worker{inbox: b, handle: handle, Options: options.withDefaults()}
	var running sync.WaitGroup
	for range w.Workers {
		running.Go(func() { w.work(ctx) })
	}
	running.Go(func() { w.prune(ctx) })
	running.Wait()
}

type worker struct {
	Options

	inbox  *Inbox
	handle receiverkit.Handler
}

func (w *worker) work(ctx context.Context) {
	for ctx.Err() == nil {
		found, err := w.processNext(context.WithoutCancel(ctx))
		if err != nil {
			w.Logger.ErrorContext(ctx, "inbox is unavailable", "error", err)
		} else if found {
			continue
		}
		select {
		case <-ctx.Done():
		case <-w.inbox.wake:
		case <-time.After(w.Poll):
		}
	}
}

func (w *worker) processNext(ctx context.Context) (found bool, err error) {
	claiming, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	entry, found, err := w.inbox.claim(claiming, w.Lease)
	if !found {
		return false, err
	}
	w.inbox.wakeWorker() // there may be more

	held, letGo := attempt.Hold(ctx, w.Lease, func(ctx context.Context) (lost bool) {
		return errors.Is(w.inbox.renew(ctx, entry, w.Lease), errNoChange)
	})
	step := w.attempt
	if entry.Status == Failed {
		step = w.raiseAlarm
	}
	next := step(held, entry)
	letGo()

	recording, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if err := w.inbox.record(recording, entry, next); !errors.Is(err, errNoChange) {
		return true, err
	}
	return true, nil
}

func (w *worker) attempt(ctx context.Context, entry Entry) progress {
	attempts := entry.Attempts + 1
	err := attempt.Run(ctx, w.Timeout, func(ctx context.Context) error { return w.handle(ctx, entry.Event) })
	// A duplicate is an effect that Once committed just before a crash.
	if err == nil || errors.Is(err, receiverkit.ErrDuplicate) {
		return progress{status: Done, attempts: attempts}
	}

	if wait, retry := w.waitAfter(attempts); retry {
		w.Logger.WarnContext(ctx, "inbox event will be retried", "key", entry.Key(), "attempts", attempts, "error", err)
		return progress{status: Pending, attempts: attempts, lastError: storable(err), dueAt: time.Now().Add(wait)}
	}
	w.Logger.ErrorContext(ctx, "inbox event failed", "key", entry.Key(), "attempts", attempts, "error", err)
	return progress{status: Failed, attempts: attempts, lastError: storable(err), dueAt: time.Now()} // due for its alarm
}

func (w *worker) raiseAlarm(ctx context.Context, entry Entry) progress {
	next := progress{status: Failed, attempts: entry.Attempts, lastError: entry.LastError}
	if err := attempt.Run(ctx, w.Timeout, func(ctx context.Context) error { return w.OnFailed(ctx, entry) }); err != nil {
		w.Logger.ErrorContext(ctx, "inbox alarm will be retried", "key", entry.Key(), "error", err)
		next.dueAt = time.Now().Add(alarmRetry)
	}
	return next
}

func (w *worker) prune(ctx context.Context) {
	for again := true; again; again = attempt.Pause(ctx, pruneInterval) {
		if _, err := w.inbox.Prune(ctx, Done, time.Now().Add(-w.Retention)); err != nil && ctx.Err() == nil {
			w.Logger.ErrorContext(ctx, "inbox was not pruned", "error", err)
		}
	}
}

// storable makes an error's text fit for PostgreSQL, which refuses NUL and invalid UTF-8.
func storable(err error) string {
	text := err.Error()
	text = text[:min(len(text), maxErrorBytes)]
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

package schedule

import (
	"context"
	"time"

	"github.com/pombo/pombo/delivery/queue"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

const (
	sweepEvery = time.Second
	overdue    = time.Second // a task that is later than this was probably lost
	idleLane   = 10 * time.Minute
)

// sweep replaces the tasks that were lost: to a crash between a commit and its enqueue,
// or to a Redis that was emptied. Its first pass covers every subscription with a backlog.
func (o *owner) sweep(ctx context.Context) {
	for first, wait := true, time.Duration(0); pause(ctx, wait); {
		started := time.Now()
		backlogs, err := o.Store.Backlogs(ctx, o.lease.Partition)
		wait = retryPause
		if err == nil {
			isFirst := first
			o.post(func() { o.requeue(backlogs, isFirst) })
			first, wait = false, min(max(sweepEvery, 20*time.Since(started)), 5*sweepEvery)
		}
	}
}

func (o *owner) requeue(backlogs []store.Backlog, all bool) {
	if o.leaving {
		return
	}
	now := o.Store.Now()
	for _, b := range backlogs {
		l, isOverdue := o.lanes[b.SubscriptionKey], b.EarliestDue < now.Add(-overdue)
		switch {
		case all, l != nil && !l.stale && l.sub.Version != b.Version:
			o.Queue.Changed(b.SubscriptionKey)
		case isOverdue && (l == nil || !l.willReach(b, now)):
			o.Queue.Put(queue.Item{Kind: queue.Due, SubscriptionKey: b.SubscriptionKey})
		}
	}
	o.listFlights()
	for key, l := range o.lanes {
		if len(l.flights) == 0 && !l.awake && !l.toRead && l.resumeAt <= now && time.Since(l.lastWoken) > idleLane {
			delete(o.lanes, key)
		}
	}
}

// willReach reports whether the lane will get to a backlog without another task.
func (l *lane) willReach(b store.Backlog, now webhook.Time) bool {
	switch {
	case l.awake || l.toRead || b.Pending <= len(l.flights):
		return true
	case b.EarliestDue == 0:
		return false // a replay goes ahead of whatever the lane is waiting for
	}
	return l.hasWork() && (l.resumeAt > now || len(l.flights) > 0)
}

package schedule

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pombo/pombo/delivery/queue"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

const (
	retryPause = 200 * time.Millisecond // after a failure of the database
	// An owner that is leaving waits this long for its Asynq server to stop, and
	// for a database that is away.
	serverPatience   = 500 * time.Millisecond
	databasePatience = 5 * time.Second
)

// An owner makes the deliveries of one partition while it holds the lease. All of its
// state belongs to one goroutine, to which the others post functions.
type owner struct {
	*Scheduler
	lease      store.Lease
	since      webhook.Time
	validUntil atomic.Pointer[time.Time] // by this node's clock
	leave      context.CancelFunc

	inbox chan func()
	done  chan struct{}

	lanes     map[webhook.SubscriptionKey]*lane
	awake     []*lane // they may have something to send
	toRead    []*lane // they need the database first
	flying    int     // this owner's requests
	inherited map[webhook.DeliveryKey]store.Flight
	ahead     readAhead
	paused    bool // until the retryPause is over
	leaving   bool
	recorder
}

func (s *Scheduler) newOwner(lease store.Lease) *owner {
	return &owner{Scheduler: s, lease: lease, since: s.Store.Now(), inbox: make(chan func(), 4096), done: make(chan struct{}), lanes: map[webhook.SubscriptionKey]*lane{}}
}

// holdsLease reports whether no other node can have taken the partition.
func (o *owner) holdsLease() bool { return time.Now().Before(*o.validUntil.Load()) }

func (o *owner) post(work func()) {
	select {
	case o.inbox <- work:
	case <-o.done:
	}
}

// run sends until ctx ends. It then hands the partition over, and returns once its own attempts are recorded.
func (o *owner) run(ctx context.Context) {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer close(o.done)
	for o.inherit(ctx) != nil && pause(ctx, retryPause) {
	}
	helpers.Go(func() { o.sweep(ctx) })
	helpers.Go(func() { o.serve(ctx) })

	for !o.released || o.flying > 0 {
		if !o.canWork() {
			(<-o.inbox)()
		}
		for range len(o.inbox) {
			(<-o.inbox)()
		}
		if o.canWork() {
			o.work(ctx)
		}
		o.commitIfDue(ctx)
	}
}

func (o *owner) canWork() bool { return len(o.awake)+len(o.toRead) > 0 && !o.paused && !o.leaving }

func (o *owner) work(ctx context.Context) {
	if !o.holdsLease() || o.send(ctx) != nil || o.read(ctx) != nil {
		o.paused = true // the heartbeat logs an outage
		o.after(retryPause, func() { o.paused = false })
	}
}

// serve takes tasks until ctx ends. The hand-over begins after that, so that this
// node does not take tasks that the next owner is waiting for.
func (o *owner) serve(ctx context.Context) {
	handOver := sync.OnceFunc(func() { o.post(o.handOver) })
	defer handOver()
	context.AfterFunc(ctx, func() { time.AfterFunc(serverPatience, handOver) })
	o.Queue.Serve(ctx, o.lease.Number, func(items []queue.Item) {
		o.post(func() {
			for _, item := range items {
				o.receive(item)
			}
		})
	})
}

func (o *owner) receive(item queue.Item) {
	now := o.Store.Now()
	l, wait := o.laneOf(item.SubscriptionKey), item.Due.Sub(now)
	switch {
	case item.Kind == queue.Changed:
		l.stale = true
		l.reread()
	case item.Kind == queue.Due && wait > 0:
		o.after(wait, func() { o.receive(item) })
		return
	case item.Kind == queue.Due:
		l.reread()
	case item.Due > item.Position && wait > 0:
		o.scheduleTask(l, item.Position, item.Due)
		return
	case !l.offer(store.Waiting{DeliveryKey: item.DeliveryKey, Stage: webhook.Untried, Due: item.Due, Size: item.Size}, now):
		return
	}
	o.wake(l)
}

func (o *owner) laneOf(key webhook.SubscriptionKey) *lane {
	l := o.lanes[key]
	if l == nil {
		l = newLane(key, &o.Policy)
		o.lanes[key], l.lastWoken, l.owned = l, time.Now(), o.since
	}
	return l
}

func (o *owner) wake(l *lane) {
	if !l.awake && o.lanes[l.key] == l {
		l.awake, l.lastWoken, o.awake = true, time.Now(), append(o.awake, l)
	}
}

// pause waits, and reports whether ctx is still going.
func pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}

package schedule

import (
	"context"
	"time"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

// Results wait this long for others to share their commit, unless a lane needs their
// slots. Larger groups write each index page once for many deliveries.
const (
	resultDelay  = 100 * time.Millisecond
	largestGroup = 500
)

// A group is what one commit records.
type group struct {
	store.Progress
	landed   []*request
	blocking []*lane
	toReread []*lane
	hurried  bool
	release  bool // the lease is given up once the group is committed
}

// recorder is the part of an owner that commits its progress, one group at a time.
type recorder struct {
	next       *group // nil while there is nothing to commit
	urgent     bool
	committing bool
	commitTook time.Duration // the last time
	released   bool
}

// group returns the group that is being gathered.
func (o *owner) group() *group {
	if o.next == nil {
		g := &group{Reports: map[webhook.SubscriptionKey]store.Report{}}
		o.next = g
		o.after(resultDelay, func() { o.urgent = o.urgent || o.next == g })
	}
	return o.next
}

// land takes the outcome of a request. It keeps its slot and its ordering keys
// until that is committed, so a crash repeats no more than max_in_flight requests.
func (o *owner) land(r *request, outcome Outcome) {
	l, g := r.lane, o.group()
	before := l.report()
	if l.learn(r, outcome, o.Store.Now()); l.report() != before || l.health.LastPacedAt == r.admitted {
		g.Reports[l.key] = l.report()
	}
	if before.Health.LatestFailed() && !l.health.LatestFailed() && l.sub.CatchUp {
		g.toReread = append(g.toReread, l) // the commit may restart deliveries
	}
	g.add(r, outcome.Results)
	l.gathered++
	if l.landed++; len(outcome.Results) < len(r.flights) {
		l.reread()
		g.toReread = append(g.toReread, l) // a read skips the unsent deliveries until the commit frees them
	}
	o.urgent = o.urgent || outcome.Verdict != Delivered || l.sub.Ordered || o.leaving || len(g.Results) >= largestGroup
	if l.hasWork() {
		o.wake(l) // its window may have grown
	}
}

func (g *group) add(r *request, results []*webhook.Result) {
	g.landed, g.Results = append(g.landed, r), append(g.Results, results...)
	for i := range r.flights {
		if f := &r.flights[i]; f.listed {
			g.Landed = append(g.Landed, f.DeliveryKey)
		}
		r.flights[i].landed = true
	}
	if r.sub.Ordered && r.lane.batchSize > 0 {
		heirs := r.lane.heirsOf(r)
		for _, result := range results {
			result.Heirs = heirs
		}
	}
}

// hurry commits soon, for a lane that needs the slots which its results hold. It waits for the rest
// of the lane's window, since a window that is split between two groups takes two commits at every turn.
func (o *owner) hurry(l *lane, window int) {
	if 10*l.gathered >= 9*window {
		o.urgent = true
	} else if !o.next.hurried {
		o.next.hurried = true
		o.limitHurriedWait()
	}
}

// limitHurriedWait lets a hurried group wait about as long as it would behind another commit.
func (o *owner) limitHurriedWait() {
	if g := o.next; g != nil && g.hurried && !o.committing {
		o.after(o.commitTook, func() { o.urgent = o.urgent || o.next == g })
	}
}

func (o *owner) addBlocks(l *lane, blocks []store.Block) {
	if len(blocks) > 0 {
		g := o.group()
		g.Blocks, g.blocking, o.urgent = append(g.Blocks, blocks...), append(g.blocking, l), true
	}
}

func (o *owner) commitIfDue(ctx context.Context) {
	if o.next == nil || !o.urgent || o.committing {
		return
	}
	g := o.next
	o.next, o.urgent, o.committing = nil, false, true
	g.Next = g.successors()
	for _, r := range g.landed {
		r.lane.gathered = 0
		for i := range r.flights {
			o.Store.EndFlight(r.flights[i].DeliveryKey) // before the commit, so that no read shows a finished delivery as in flight
		}
	}
	go func() {
		started := time.Now()
		recorded := o.commit(ctx, g)
		ended := time.Now()
		o.post(func() {
			o.commitTook, o.ahead = ended.Sub(started), readAhead{recorded.Next, ended}
			o.settle(g, recorded.Deliveries)
		})
	}()
}

// commit waits out a database that is away. It gives up only when the owner is leaving.
func (o *owner) commit(ctx context.Context, g *group) store.Recorded {
	lasting := context.WithoutCancel(ctx)
	for started, tries := time.Now(), 0; ; tries++ {
		recorded, err := o.Store.Record(lasting, o.lease, &g.Progress)
		if err == nil && g.release {
			err = o.Store.Release(lasting, o.lease)
		}
		switch {
		case err == nil:
			return recorded
		case ctx.Err() != nil && time.Since(started) > databasePatience:
			o.Log.Error("attempts were not recorded, and will be made again", "count", len(g.Results), "error", err)
			return store.Recorded{}
		case tries == 0:
			o.Log.Warn("attempts cannot be recorded just now, and deliveries wait until they are", "error", err)
		}
		time.Sleep(retryPause)
	}
}

// settle frees the slots and keys of a group that has been committed.
func (o *owner) settle(g *group, recorded []webhook.Delivery) {
	o.committing, o.released = false, o.released || g.release
	o.limitHurriedWait()
	for _, r := range g.landed {
		l := r.lane
		l.free(r)
		l.landed--
		o.flying--
		l.stale = l.stale || g.Reports[l.key].Disable != ""
		if l.more = l.more || l.sub.Ordered; l.stale || l.hasWork() {
			o.wake(l)
		}
	}
	for _, l := range g.blocking {
		l.blocking, l.more = false, true
		o.wake(l)
	}
	for _, l := range g.toReread {
		l.more = true
		o.wake(l)
	}
	for _, d := range recorded {
		if l := o.lanes[d.SubscriptionKey]; l != nil && d.Status == webhook.Pending {
			o.scheduleTask(l, d.Position, d.Due)
		}
	}
}

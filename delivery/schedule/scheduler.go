// Package schedule decides which delivery is sent when.
//
// Tenants are divided into partitions, and scheduler.go gives each partition one
// owner among the nodes. An owner keeps a lane for each subscription, with its
// window, rate limit, hold, breaker and ordering keys. Tasks bring deliveries to a
// lane (owner.go), the lane picks what may go (head.go, pick.go), the owner starts
// those attempts (send.go) and commits their results in groups (record.go).
package schedule

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pombo/pombo/delivery/queue"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

const (
	heartbeatEvery = 500 * time.Millisecond
	leaseMargin    = 250 * time.Millisecond // for a request to leave after the lease was checked
)

// Scheduler is one node's share of the deliveries. Its exported fields are set before Run.
type Scheduler struct {
	Node          store.Node
	Policy        Policy
	Store         *store.Store
	Queue         *queue.Queue
	Subscriptions *subscriptions.Registry
	Log           *slog.Logger
	// Attempt makes one request. It is called on a goroutine of its own.
	Attempt func(context.Context, Request) Outcome

	room    atomic.Int64 // bytes that attempts may still take
	recent  recentEvents
	workers workers
	leads   atomic.Bool
	owners  map[int]*owner // by partition
	running sync.WaitGroup
}

// Request is what to send: one delivery, or a batch in order.
type Request struct {
	Subscription *subscriptions.Subscription
	Parcels      []Parcel
	Probe        bool // it tests an open breaker
}

// Parcel is a delivery with its event.
type Parcel struct {
	Delivery *webhook.Delivery
	Event    *webhook.Event
}

// Enqueue sends the deliveries of an event that has just been committed to their partition's owner.
func (s *Scheduler) Enqueue(event *webhook.Event, numbers []int) {
	if s.Node.Delivers && len(numbers) > 0 && event.DeliverAt <= event.Position {
		s.recent.add(event)
	}
	item := queue.Item{Kind: queue.Accepted, Due: event.Place().Due, Size: event.Size}
	item.TenantID, item.Position = event.TenantID, event.Position
	for _, item.Number = range numbers {
		s.Queue.Put(item)
	}
}

// Leads reports whether this node is the one to do the background work that belongs to no partition.
func (s *Scheduler) Leads() bool { return s.leads.Load() }

// Run keeps this node's share of the partitions until ctx ends, and returns once its attempts are recorded.
func (s *Scheduler) Run(ctx context.Context) {
	s.room.Store(roomBytes)
	s.owners, s.workers = map[int]*owner{}, make(workers)
	for failing, wait := false, time.Duration(0); pause(ctx, wait); wait = heartbeatEvery {
		err := s.heartbeat(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			s.Log.Warn("this node cannot renew its leases, and stops sending when they run out", "error", err)
		}
		failing = err != nil
		s.leads.Store(s.owners[0] != nil)
	}
	_ = s.Store.Leave(context.WithoutCancel(ctx), s.Node) // or else the others wait until it expires
	s.running.Wait()
}

// heartbeat renews this node's leases, and takes or gives up partitions so that each worker has its share.
func (s *Scheduler) heartbeat(ctx context.Context) error {
	var held []store.Lease
	for number := range s.Queue.Partitions {
		if o := s.owners[number]; o != nil {
			held = append(held, o.lease)
		}
	}
	validUntil := new(time.Now().Add(store.LeaseTime - leaseMargin))
	beat, err := s.Store.Heartbeat(ctx, s.Node, held)
	if err == nil && beat.Partitions != s.Queue.Partitions {
		err = fmt.Errorf("the database now has %d partitions; restart this node", beat.Partitions)
	}
	for number := 0; number < s.Queue.Partitions && err == nil; number++ {
		o, mine := s.owners[number], len(beat.Workers) > 0 && beat.Workers[number%len(beat.Workers)] == s.Node.ID
		switch {
		case o == nil && mine:
			err = s.acquire(ctx, number, validUntil)
		case o != nil && mine && slices.Contains(beat.Renewed, o.lease):
			o.validUntil.Store(validUntil)
		case o != nil:
			o.leave()
			delete(s.owners, number)
		}
	}
	return err
}

func (s *Scheduler) acquire(ctx context.Context, number int, validUntil *time.Time) error {
	lease, acquired, err := s.Store.Acquire(ctx, store.Partition{Number: number, Of: s.Queue.Partitions})
	if acquired {
		o := s.newOwner(lease)
		o.validUntil.Store(validUntil)
		ctx, o.leave = context.WithCancel(ctx)
		s.owners[number] = o
		s.running.Go(func() { o.run(ctx) })
	}
	return err
}

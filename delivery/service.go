// Package delivery takes events in and gets them to subscribers.
//
// One event reads this way: publish.go accepts it into the store, package
// dispatch calls a worker, worker.go claims its deliveries, attempt.go signs and
// posts each, and outcome.go says what the reply means.
package delivery

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/delivery/dispatch"
	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/catalog"
	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/telemetry"
	"github.com/pombo/pombo/subscriptions"
)

// Config is the operator's settings for deliveries.
type Config struct {
	Works            bool // false on a node that only serves the API
	MaxEventBytes    int
	BreakerThreshold uint32
	Retention        time.Duration
	SignatureHeader  string // in canonical form
	UserAgent        string
}

// Parts are what a Service stands on.
type Parts struct {
	Redis         redis.UniversalClient
	Store         *store.Store
	Subscriptions *subscriptions.Registry
	History       *history.History
	Catalog       *catalog.Catalog
	Sender        *outbound.Sender
	Metrics       *telemetry.Metrics
	Tracer        *telemetry.Tracer
	Log           *slog.Logger
}

// Service is safe for concurrent use.
type Service struct {
	Parts
	config   Config
	breakers *breakers
	room     atomic.Int64    // bytes that attempts may still take on this node
	newJobs  []chan struct{} // by partition
}

// roomBytes bounds the memory of attempts in flight, whatever the endpoints do.
const roomBytes = 384 << 20

// New returns a Service, which accepts events at once and delivers them while it runs.
func New(parts Parts, config Config) *Service {
	s := &Service{Parts: parts, config: config, breakers: newBreakers(config.BreakerThreshold)}
	s.room.Store(roomBytes)
	for range s.Store.Partitions() {
		s.newJobs = append(s.newJobs, make(chan struct{}, 1))
	}
	return s
}

// Run works until ctx ends, and then until the attempts in flight are recorded.
func (s *Service) Run(ctx context.Context) {
	var running sync.WaitGroup
	var queues []*dispatch.Queue
	for _, p := range s.Store.Partitions() {
		var look func(store.Call)
		if s.config.Works {
			w := newWorker(ctx, s, p)
			look = w.look
			running.Go(w.run)
		}
		queue := dispatch.NewQueue(s.Redis, p.Name(), look, s.Log)
		queues = append(queues, queue)
		running.Go(func() { queue.Run(ctx) })
	}
	for _, c := range s.chores() {
		running.Go(func() { c.repeat(ctx, s.Log) })
	}
	s.forwardCalls(ctx, queues)
	running.Wait()
}

func (s *Service) forwardCalls(ctx context.Context, queues []*dispatch.Queue) {
	for {
		select {
		case <-ctx.Done():
			return
		case calls := <-s.Store.Calls():
			queue := queues[s.Store.PartitionOf(calls[0].Lane.Tenant).Number] // one script, one partition
			for _, call := range calls {
				queue.Put(call)
			}
		}
	}
}

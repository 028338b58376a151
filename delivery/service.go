// Package delivery takes events in and gets them to subscribers.
//
// One event reads this way: publish.go commits it to the store, package queue carries
// its deliveries to their partition's owner, package schedule decides when each goes,
// attempt.go shapes, signs and posts it, and outcome.go says what the reply means.
package delivery

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/delivery/queue"
	"github.com/pombo/pombo/delivery/schedule"
	"github.com/pombo/pombo/internal/catalog"
	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/telemetry"
	"github.com/pombo/pombo/subscriptions"
)

// Config is the operator's settings for deliveries.
type Config struct {
	Node          store.Node
	Policy        schedule.Policy
	MaxEventBytes int
	Retention     time.Duration
	UserAgent     string
}

// Parts are a Service's dependencies.
type Parts struct {
	Store         *store.Store
	Queue         *queue.Queue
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
	config    Config
	scheduler *schedule.Scheduler
	activity  activity
	newWork   chan struct{} // a replay has been started on this node
}

// New returns a Service, which accepts events at once and delivers them while it runs.
func New(parts Parts, config Config) *Service {
	s := &Service{Parts: parts, config: config, newWork: make(chan struct{}, 1)}
	s.activity.sums = map[store.ActivityKey]store.Activity{}
	s.scheduler = &schedule.Scheduler{
		Node: config.Node, Policy: config.Policy, Attempt: s.attempt,
		Store: s.Store, Queue: s.Queue, Subscriptions: s.Subscriptions, Log: s.Log,
	}
	return s
}

// Run works until ctx ends, and then until the attempts in flight are recorded.
func (s *Service) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, c := range s.chores() {
		running.Go(func() { c.repeat(ctx, s.Log) })
	}
	s.scheduler.Run(ctx)
	running.Wait()
	_, _ = s.saveActivity(context.WithoutCancel(ctx)) // it only feeds charts
}

// Package queue carries deliveries from the node that accepts them to the owner of
// their partition, at once or at their time. It is the only package that knows Asynq.
//
// A task only names deliveries, and the database says what state they are in. So a
// task that is repeated or late does no harm, and the sweeper replaces one that is lost.
package queue

import (
	"context"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
	"golang.org/x/time/rate"

	"github.com/pombo/pombo/internal/batch"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

const (
	taskType       = "pombo:deliver"
	itemsPerTask   = 1000
	waitingItems   = 1 << 15
	enqueueTimeout = 2 * time.Second
	lastChance     = 500 * time.Millisecond // for what is waiting when the node stops
	// A task costs far more than an item, so a busy node makes fewer and larger ones. A task
	// that is large already counts as several, since it shows that more items are on their way.
	tasksPerSecond = 500
	taskBurst      = 16
	itemsPerCount  = 4
	largestCount   = 3
)

// Config ties a queue to its database.
type Config struct {
	Database   string // tells this database from any other
	Partitions int
	Now        func() webhook.Time // the database's clock
}

// Queue is one Asynq queue for each partition.
type Queue struct {
	Config
	redis   redis.UniversalClient
	client  *asynq.Client
	log     *slog.Logger
	failing atomic.Bool

	// By partition. They are kept apart so that a burst of retries never delays new deliveries.
	immediate, scheduled []*batch.Queue[Item]
}

// New returns a Queue, which enqueues while it runs.
func New(client redis.UniversalClient, config Config, log *slog.Logger) *Queue {
	q := &Queue{Config: config, redis: client, client: asynq.NewClientFromRedisClient(client), log: log}
	one := func(Item) int { return 1 }
	for range config.Partitions {
		q.immediate = append(q.immediate, batch.NewQueue(waitingItems/config.Partitions, itemsPerTask, one))
		q.scheduled = append(q.scheduled, batch.NewQueue(waitingItems/config.Partitions, itemsPerTask, one))
	}
	return q
}

func nameOf(partition int) string { return "pombo-deliveries-" + strconv.Itoa(partition) }

// Put queues an item without waiting for Redis. Items that are put together share a
// task. One of the kind Due waits in Asynq until its time.
func (q *Queue) Put(item Item) {
	lists := q.immediate
	if item.Kind == Due && item.Due > q.Now() {
		lists = q.scheduled
	}
	lists[store.PartitionOf(item.TenantID, q.Partitions)].Offer(item)
}

// Changed tells a subscription's owner to read it and its deliveries again.
func (q *Queue) Changed(key webhook.SubscriptionKey) {
	q.Put(Item{Kind: Changed, SubscriptionKey: key})
}

// Run enqueues what is put, until ctx ends.
func (q *Queue) Run(ctx context.Context) {
	sending, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	context.AfterFunc(ctx, func() { time.AfterFunc(lastChance, giveUp) })

	var running sync.WaitGroup
	for partition := range q.Partitions {
		pace := rate.NewLimiter(tasksPerSecond/rate.Limit(q.Partitions), taskBurst)
		running.Go(func() {
			q.immediate[partition].Run(ctx, func(ctx context.Context, items []Item) {
				q.enqueue(sending, partition, items, time.Time{})
				_ = pace.WaitN(ctx, min(1+len(items)/itemsPerCount, largestCount)) // it ends early only when the node stops
			})
		})
		running.Go(func() {
			q.scheduled[partition].Run(ctx, func(_ context.Context, items []Item) {
				for second, together := range q.bySecond(items) {
					q.enqueue(sending, partition, together, time.Unix(second, 0))
				}
			})
		})
	}
	q.markInUse(ctx)
	running.Wait()
}

// bySecond groups items by when Asynq is to release them. Asynq keeps time in whole
// seconds, so it releases them early, and the owner waits out the rest.
func (q *Queue) bySecond(items []Item) map[int64][]Item {
	groups, now, databaseNow := map[int64][]Item{}, time.Now(), q.Now()
	for _, item := range items {
		second := now.Add(item.Due.Sub(databaseNow) - forwardEvery).Unix()
		groups[second] = append(groups[second], item)
	}
	return groups
}

func (q *Queue) enqueue(ctx context.Context, partition int, items []Item, at time.Time) {
	ctx, cancel := context.WithTimeout(ctx, enqueueTimeout)
	defer cancel()
	task := asynq.NewTask(taskType, encode(items))
	_, err := q.client.EnqueueContext(ctx, task, asynq.Queue(nameOf(partition)), asynq.MaxRetry(0), asynq.ProcessAt(at))
	switch wasFailing := q.failing.Swap(err != nil); {
	case err != nil && !wasFailing:
		q.log.Warn("the queue is failing; events are accepted, and deliveries wait until it recovers", "error", err)
	case err == nil && wasFailing:
		q.log.Info("the queue has recovered")
	}
	q.makeRoom(partition, err)
}

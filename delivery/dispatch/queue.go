// Package dispatch carries calls for a worker from the node that makes them to
// any node that works, at once or at their time. It is the only place that knows Asynq.
//
// A task only says "look at these lanes", so one that is repeated or late is
// harmless, and the store's sweeper makes good one that is lost.
package dispatch

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/batch"
	"github.com/pombo/pombo/internal/store"
)

const (
	taskType       = "pombo:look"
	callsPerTask   = 250
	enqueueTimeout = 2 * time.Second
)

// Queue is one partition's Asynq queue.
type Queue struct {
	name   string
	redis  redis.UniversalClient
	client *asynq.Client
	look   func(store.Call)
	log    *slog.Logger

	// Apart, so that a burst of alarms never delays work that is ready.
	ready, alarms *batch.Queue[store.Call]
}

// NewQueue returns the named queue. look is this node's worker, or nil if it has none.
func NewQueue(client redis.UniversalClient, name string, look func(store.Call), log *slog.Logger) *Queue {
	one := func(store.Call) int { return 1 }
	return &Queue{
		name: name, redis: client, client: asynq.NewClientFromRedisClient(client), look: look, log: log,
		ready: batch.NewQueue(1<<14, callsPerTask, one), alarms: batch.NewQueue(1<<14, callsPerTask, one),
	}
}

// Put queues a call without waiting. Calls that are put together share a task.
func (q *Queue) Put(call store.Call) {
	if call.At.IsZero() {
		q.ready.Offer(call)
	} else {
		q.alarms.Offer(call)
	}
}

// Run enqueues calls, and hands those of any node to the worker, until ctx ends.
func (q *Queue) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { q.ready.Run(ctx, q.enqueue) })
	running.Go(func() { q.alarms.Run(ctx, q.enqueueBySecond) })
	if q.look != nil {
		q.serve(ctx)
	}
	running.Wait()
}

// Asynq keeps time in whole seconds; ring waits out the rest.
func (q *Queue) enqueueBySecond(ctx context.Context, calls []store.Call) {
	bySecond := map[int64][]store.Call{}
	for _, call := range calls {
		bySecond[call.At.Unix()] = append(bySecond[call.At.Unix()], call)
	}
	for _, together := range bySecond {
		q.enqueue(ctx, together)
	}
}

func (q *Queue) enqueue(ctx context.Context, calls []store.Call) {
	ctx, cancel := context.WithTimeout(ctx, enqueueTimeout)
	defer cancel()
	task := asynq.NewTask(taskType, encode(calls))
	_, err := q.client.EnqueueContext(ctx, task, asynq.Queue(q.name), asynq.MaxRetry(0), asynq.ProcessAt(calls[0].At.Truncate(time.Second)))
	if err != nil && q.look != nil {
		q.ring(calls) // a full Redis takes no task, and only deliveries can make room
	}
}

// ring hands each call to the worker at its time. It drops one that is further
// off than a task can be early, which the sweeper then makes when it is due.
func (q *Queue) ring(calls []store.Call) {
	for _, call := range calls {
		switch wait := time.Until(call.At); {
		case call.At.IsZero() || wait <= 0:
			q.look(call)
		case wait < 2*time.Second:
			time.AfterFunc(wait, func() { q.look(call) })
		}
	}
}

func encode(calls []store.Call) (payload []byte) {
	for _, call := range calls {
		var at int64
		if !call.At.IsZero() {
			at = call.At.UnixMicro()
		}
		payload = fmt.Appendf(payload, "%s %d %d\n", call.Lane, at, call.Alarm)
	}
	return payload
}

func decode(payload []byte) (calls []store.Call) {
	for fields := strings.Fields(string(payload)); len(fields) >= 3; fields = fields[3:] {
		at, _ := strconv.ParseInt(fields[1], 10, 64) // a damaged time means now
		alarm, _ := strconv.ParseInt(fields[2], 10, 64)
		calls = append(calls, store.Call{Lane: store.ParseLane(fields[0]), At: time.UnixMicro(at), Alarm: store.Millis(alarm)})
	}
	return calls
}

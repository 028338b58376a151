package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
)

const (
	forwardEvery = 250 * time.Millisecond // how often Asynq releases scheduled tasks
	longestBlock = time.Second
	errorPause   = 100 * time.Millisecond
)

func keyOf(partition int, name string) string { return "asynq:{" + nameOf(partition) + "}:" + name }

// Serve hands the items of a partition's tasks to handle, until ctx ends.
func (q *Queue) Serve(ctx context.Context, partition int, handle func([]Item)) {
	name := nameOf(partition)
	client := blockingClient{q.redis, keyOf(partition, "pending"), ctx.Done(), func(err error) { q.makeRoom(partition, err) }}
	server := asynq.NewServerFromRedisClient(client, asynq.Config{
		Queues:                   map[string]int{name: 1},
		Concurrency:              8,
		TaskCheckInterval:        time.Nanosecond, // blockingClient does the waiting
		DelayedTaskCheckInterval: forwardEvery,
		ShutdownTimeout:          time.Second,
		Logger:                   quietLogger{q.log},
		LogLevel:                 asynq.WarnLevel,
	})
	err := server.Start(asynq.HandlerFunc(func(_ context.Context, task *asynq.Task) error {
		if task.Type() == taskType {
			handle(decode(task.Payload()))
		}
		return nil
	}))
	if err != nil {
		q.log.Error("the queue did not start", "queue", name, "error", err)
		return
	}
	<-ctx.Done()
	server.Shutdown()
}

// makeRoom empties a partition's queue if err says that Redis is out of memory. Asynq
// cannot even dequeue then, so the queue would stay full for good. The sweeper refills it.
func (q *Queue) makeRoom(partition int, err error) {
	if err == nil || !strings.Contains(err.Error(), "OOM command not allowed") { // Asynq keeps only the text
		return
	}
	inspector := asynq.NewInspectorFromRedisClient(q.redis)
	_, _ = inspector.DeleteAllPendingTasks(nameOf(partition)) // the next refusal tries again
	_, _ = inspector.DeleteAllScheduledTasks(nameOf(partition))
}

// blockingClient turns Asynq's polling into a wait: after a dequeue that finds
// nothing, it blocks until the queue has a task. It knows a dequeue by Asynq's
// key name, which a test holds against the pinned version.
type blockingClient struct {
	redis.UniversalClient
	pendingKey string
	stopped    <-chan struct{}
	failed     func(error)
}

func (c blockingClient) EvalSha(ctx context.Context, sha string, keys []string, args ...any) *redis.Cmd {
	reply := c.UniversalClient.EvalSha(ctx, sha, keys, args...)
	if err := reply.Err(); err != nil && len(keys) > 0 && keys[0] == c.pendingKey && !redis.HasErrorPrefix(err, "NOSCRIPT") {
		select {
		case <-c.awaitTask(ctx, err):
		case <-c.stopped:
		}
	}
	return reply
}

// Subscribe gives Asynq a closed subscription to its channel for cancelling tasks. pombo cancels
// none, and Asynq would leak a connection every 5s to a Redis whose user may use no channel.
func (c blockingClient) Subscribe(ctx context.Context, _ ...string) *redis.PubSub {
	none := c.UniversalClient.Subscribe(ctx)
	_ = none.Close() // it has no connection yet
	return none
}

func (c blockingClient) awaitTask(ctx context.Context, dequeueErr error) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		err := dequeueErr
		if errors.Is(err, redis.Nil) {
			err = c.BLMove(ctx, c.pendingKey, c.pendingKey, "RIGHT", "RIGHT", longestBlock).Err()
		}
		if err != nil && !errors.Is(err, redis.Nil) {
			c.failed(err)
			time.Sleep(errorPause) // or Asynq would spin
		}
	}()
	return done
}

// quietLogger demotes Asynq's complaints, which only repeat that Redis is away.
type quietLogger struct{ log *slog.Logger }

func (l quietLogger) Debug(args ...any) { l.log.Debug("asynq: " + fmt.Sprint(args...)) }
func (l quietLogger) Info(args ...any)  { l.Debug(args...) }
func (l quietLogger) Warn(args ...any)  { l.Debug(args...) }
func (l quietLogger) Error(args ...any) { l.Debug(args...) }
func (l quietLogger) Fatal(args ...any) { l.log.Error("asynq: " + fmt.Sprint(args...)) }

package dispatch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
)

const (
	forwardEvery = 250 * time.Millisecond // how late a scheduled task can be
	longestBlock = time.Second
	errorPause   = 100 * time.Millisecond
)

func (q *Queue) serve(ctx context.Context) {
	client := blockingClient{q.redis, "asynq:{" + q.name + "}:pending", ctx.Done()}
	server := asynq.NewServerFromRedisClient(client, asynq.Config{
		Queues:                   map[string]int{q.name: 1},
		Concurrency:              16,
		TaskCheckInterval:        time.Nanosecond, // blockingClient does the waiting
		DelayedTaskCheckInterval: forwardEvery,
		ShutdownTimeout:          time.Second,
		Logger:                   quietLogger{q.log},
		LogLevel:                 asynq.WarnLevel,
	})
	err := server.Start(asynq.HandlerFunc(func(_ context.Context, task *asynq.Task) error {
		q.ring(decode(task.Payload()))
		return nil
	}))
	if err != nil {
		q.log.Error("the queue did not start", "queue", q.name, "error", err)
		return
	}
	<-ctx.Done()
	server.Shutdown()
}

// blockingClient turns Asynq's polling into a wait: after a dequeue that finds
// nothing, it blocks until the queue has a task. It knows a dequeue by Asynq's
// key name, which a test holds against the pinned version.
type blockingClient struct {
	redis.UniversalClient
	pendingKey string
	stopped    <-chan struct{}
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

func (c blockingClient) awaitTask(ctx context.Context, dequeueErr error) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		err := dequeueErr
		if errors.Is(err, redis.Nil) {
			err = c.BLMove(ctx, c.pendingKey, c.pendingKey, "RIGHT", "RIGHT", longestBlock).Err()
		}
		if err != nil && !errors.Is(err, redis.Nil) {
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

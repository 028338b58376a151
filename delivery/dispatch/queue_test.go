package dispatch

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testservers"
)

func connect(t *testing.T) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: testservers.Redis(t, "--appendonly", "no").Addr})
	t.Cleanup(func() { client.Close() })
	return client
}

func run(t *testing.T, client redis.UniversalClient, look func(store.Call)) *Queue {
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	q := NewQueue(client, "p0", look, slog.New(slog.DiscardHandler))
	running.Go(func() { q.Run(t.Context()) })
	return q
}

func next[T any](t *testing.T, values <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-values:
	case <-time.After(time.Minute):
		t.Fatal("gave up waiting")
	}
	return value
}

// A watchedClient tells of each blocking wait.
type watchedClient struct {
	*redis.Client
	waits chan string
}

func (c watchedClient) BLMove(ctx context.Context, source, destination, from, to string, timeout time.Duration) *redis.StringCmd {
	c.waits <- source
	return c.Client.BLMove(ctx, source, destination, from, to, timeout)
}

// If a new Asynq names its keys otherwise, an idle node spins instead of waiting.
func TestAnIdleQueueBlocksOnTheListThatAsynqFills(t *testing.T) {
	idle := watchedClient{connect(t), make(chan string, 1000)}
	run(t, idle, func(store.Call) {})
	key := next(t, idle.waits)

	unserved := connect(t)
	run(t, unserved, nil).Put(store.Call{Lane: store.Lane{Tenant: "acme", Number: 1}})
	if err := unserved.BLMove(t.Context(), key, key, "RIGHT", "RIGHT", time.Minute).Err(); err != nil {
		t.Fatalf("no task reached %s: %v; Redis has %v", key, err, unserved.Keys(t.Context(), "*").Val())
	}
}

func TestCallsReachAnotherNodeAndNeverEarly(t *testing.T) {
	client, heard := connect(t), make(chan store.Call, 2)
	run(t, client, func(call store.Call) { heard <- call })
	api := run(t, client, nil)
	for _, call := range []store.Call{
		{Lane: store.Lane{Tenant: "a.b:c@d", Number: 1}},
		{Lane: store.Lane{Tenant: "acme", Number: 2}, At: time.Now().Add(1300 * time.Millisecond).Truncate(time.Microsecond), Alarm: 7},
	} {
		api.Put(call)
		if got := next(t, heard); got.Lane != call.Lane || got.Alarm != call.Alarm || time.Now().Before(call.At) {
			t.Fatalf("got %+v at %v, want %+v", got, time.Now(), call)
		}
	}
}

func TestAFullRedisDoesNotStopCalls(t *testing.T) {
	client, heard := connect(t), make(chan store.Call, 1)
	if err := client.ConfigSet(t.Context(), "maxmemory", "1").Err(); err != nil {
		t.Fatal(err)
	}
	call := store.Call{Lane: store.Lane{Tenant: "acme", Number: 1}}
	run(t, client, func(call store.Call) { heard <- call }).Put(call)
	if got := next(t, heard); got.Lane != call.Lane {
		t.Fatalf("got %+v, want %+v", got, call)
	}
}

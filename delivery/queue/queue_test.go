package queue

import (
	"context"
	"log/slog"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/internal/webhook"
)

func connect(t *testing.T) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: testservers.Redis(t).Addr})
	t.Cleanup(func() { client.Close() })
	return client
}

func now() webhook.Time { return webhook.TimeOf(time.Now()) }

// run returns a running queue of two partitions.
func run(t *testing.T, client redis.UniversalClient) *Queue {
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	q := New(client, Config{Database: "one", Partitions: 2, Now: now}, slog.New(slog.DiscardHandler))
	running.Go(func() { q.Run(t.Context()) })
	return q
}

// serve returns the items of partition 1.
func serve(t *testing.T, q *Queue) <-chan Item {
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	heard := make(chan Item, 1000)
	running.Go(func() {
		q.Serve(t.Context(), 1, func(items []Item) {
			for _, item := range items {
				heard <- item
			}
		})
	})
	return heard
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

func itemOf(kind Kind, tenant webhook.TenantID, due webhook.Time) Item {
	item := Item{Kind: kind, Due: due, Size: 1024}
	item.TenantID, item.Number, item.Position = tenant, 3, now()
	return item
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
	serve(t, run(t, idle))
	key := next(t, idle.waits)

	unserved := connect(t)
	run(t, unserved).Put(itemOf(Accepted, 1, now()))
	if err := unserved.BLMove(t.Context(), key, key, "RIGHT", "RIGHT", time.Minute).Err(); err != nil {
		t.Fatalf("no task reached %s: %v; Redis has %v", key, err, unserved.Keys(t.Context(), "*").Val())
	}
}

func TestItemsReachTheOwnerOfTheirPartition(t *testing.T) {
	client := connect(t)
	heard, other := serve(t, run(t, client)), run(t, client)
	for _, item := range []Item{itemOf(Accepted, 1, now()), itemOf(Changed, 7, 0), itemOf(Due, 3, now().Add(2*time.Second))} {
		other.Put(itemOf(Accepted, 2, now()))
		other.Put(item)
		if got := next(t, heard); got != item || item.Due.Sub(now()) > time.Second+forwardEvery {
			t.Fatalf("got %+v at %v, want %+v", got, now(), item)
		}
	}
}

func TestAQueueThatFillsRedisEmptiesItself(t *testing.T) {
	client := connect(t)
	q, items := run(t, client), slices.Repeat([]Item{itemOf(Accepted, 1, now())}, 20_000)
	for range 20 {
		q.enqueue(t.Context(), 1, items, time.Time{})
	}
	used, _ := strconv.Atoi(client.InfoMap(t.Context(), "memory").Item("Memory", "used_memory"))
	if err := client.ConfigSet(t.Context(), "maxmemory", strconv.Itoa(used-2<<20)).Err(); err != nil {
		t.Fatal(err)
	}

	heard, fresh := serve(t, q), itemOf(Changed, 1, 0)
	for deadline := time.After(time.Minute); ; {
		q.Put(fresh) // as the sweeper does
		select {
		case got := <-heard:
			if got == fresh {
				return
			}
		case <-time.After(errorPause):
		case <-deadline:
			t.Fatal("the queue stayed full")
		}
	}
}

func TestADamagedTaskYieldsItsWholeItems(t *testing.T) {
	items := []Item{itemOf(Accepted, 1, now()), itemOf(Due, 1<<40, 0)}
	payload := encode(items)
	for length := range payload {
		if got := decode(payload[:length]); len(got) > 1 || len(got) == 1 && got[0] != items[0] {
			t.Fatalf("%d bytes gave %+v", length, got)
		}
	}
}

package receiverkit_test

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/receiverkit"
	"github.com/pombo/pombo/receiverkit/internal/testkit"
	"github.com/pombo/pombo/receiverkit/receivertest"
	"github.com/pombo/pombo/receiverkit/redisstore"
	"github.com/pombo/pombo/receiverkit/sqlstore"
	"github.com/pombo/pombo/receiverkit/storetest"
)

func TestMemoryStore(t *testing.T) {
	store := receiverkit.NewMemoryStore(0)
	testStore(t, store, store)
}

func TestRedisStore(t *testing.T) {
	server := testservers.Redis(t)
	client := redis.NewClient(&redis.Options{Addr: server.Addr, MaxRetries: -1, DialerRetries: 1})
	defer client.Close()
	store := redisstore.New(client, redisstore.Options{})
	testStore(t, store, redisstore.New(client, redisstore.Options{}))

	receiver := newReceiver(succeed, receiverkit.Options{Store: store})
	server.Kill()
	testkit.Expect(t, receiver, pombo.Signed(receivertest.Event{}), 503)
}

func TestANegativeRetentionIsTheDefault(t *testing.T) {
	db := testkit.SQLite(t).Connect(t)
	store := testkit.Must(sqlstore.New(t.Context(), db, sqlstore.SQLite, sqlstore.Options{Retention: -1}))
	claim := receiverkit.Claim{Key: "key", Owner: "first", Lease: time.Minute}
	testkit.Check(t, store.Finish(t.Context(), claim))
	if err := store.Claim(t.Context(), claim); !errors.Is(err, receiverkit.ErrDuplicate) {
		t.Errorf("SQL: got %v", err)
	}

	client := redis.NewClient(&redis.Options{Addr: testservers.Redis(t).Addr})
	defer client.Close()
	shared := redisstore.New(client, redisstore.Options{Retention: -1})
	testkit.Check(t, shared.Claim(t.Context(), claim))
	testkit.Check(t, shared.Finish(t.Context(), claim))
	if kept := client.TTL(t.Context(), "receiverkit:id:key").Val(); kept < receiverkit.DefaultRetention/2 {
		t.Errorf("Redis keeps the id for %v", kept)
	}
}

func TestSQLStore(t *testing.T) {
	testkit.EachDatabase(t, func(t *testing.T, database testkit.Database) {
		store := database.Store(t)
		testStore(t, store, database.Store(t))

		testkit.Check(t, store.DB().Close())
		testkit.Expect(t, newReceiver(succeed, receiverkit.Options{Store: store}), pombo.Signed(receivertest.Event{}), 503)
		once := newReceiver(func(ctx context.Context, event receiverkit.Event) error {
			return store.Once(ctx, event, func(*sql.Tx) error { return nil })
		}, receiverkit.Options{})
		testkit.Expect(t, once, pombo.Signed(receivertest.Event{}), 503)
	})
}

// testStore takes two handles on one store, as two processes would have.
func testStore(t *testing.T, store, other receiverkit.Store) {
	storetest.Run(t, store)

	t.Run("fifty copies at once, and the first run fails", func(t *testing.T) {
		const copies = 50
		var runs, effects atomic.Int32
		failNow := make(chan struct{})
		handle := func(context.Context, receiverkit.Event) error {
			if runs.Add(1) == 1 {
				<-failNow
				return errBoom
			}
			effects.Add(1)
			return nil
		}
		receivers := []*receiverkit.Receiver{
			newReceiver(handle, receiverkit.Options{Store: store}),
			newReceiver(handle, receiverkit.Options{Store: other}),
		}
		statuses := make(chan int)
		sendAll := func() {
			for i, req := range pombo.Duplicates(evt1, copies) {
				go func() { statuses <- testkit.Serve(receivers[i%2], req).Code }()
			}
		}

		sendAll()
		for range copies - 1 {
			if status := <-statuses; status != 503 {
				t.Errorf("a copy while the first was running: got %d", status)
			}
		}
		close(failNow)
		if status := <-statuses; status != 500 {
			t.Errorf("the copy that failed: got %d", status)
		}

		sendAll()
		for range copies {
			if status := <-statuses; status != 503 && (status != 200 || effects.Load() == 0) {
				t.Errorf("a retry: got %d after %d effects", status, effects.Load())
			}
		}
		testkit.Expect(t, receivers[0], pombo.Signed(evt1), 200)
		if effects.Load() != 1 {
			t.Errorf("got %d effects", effects.Load())
		}
	})
}

func TestAFullMemoryStoreForgetsTheOldestFinishedID(t *testing.T) {
	store := receiverkit.NewMemoryStore(3)
	claim := func(key, owner string) receiverkit.Claim {
		return receiverkit.Claim{Key: key, Owner: owner, Lease: receiverkit.DefaultRetention}
	}
	testkit.Check(t, store.Claim(t.Context(), claim("running", "first")))
	for i := range 10 {
		testkit.Check(t, store.Finish(t.Context(), claim(strconv.Itoa(i), "first")))
	}

	for key, want := range map[string]error{
		"running": receiverkit.ErrInProgress, "6": nil, "7": receiverkit.ErrDuplicate, "9": receiverkit.ErrDuplicate,
	} {
		if err := store.Claim(t.Context(), claim(key, "second")); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", key, err, want)
		}
	}
}

package sqlstore_test

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pombo/pombo/receiverkit"
	"github.com/pombo/pombo/receiverkit/internal/testkit"
	"github.com/pombo/pombo/receiverkit/receivertest"
	"github.com/pombo/pombo/receiverkit/sqlstore"
)

var (
	verifier = testkit.Must(receiverkit.Pombo(testkit.Secret))
	pombo    = receivertest.Pombo(testkit.Secret)
)

const createEffects = `CREATE TABLE IF NOT EXISTS effects (id TEXT)`

// effectReceiver adds a row for each event, and then calls after in the same transaction.
func effectReceiver(t *testing.T, store *sqlstore.Store, options receiverkit.Options, after func() error) *receiverkit.Receiver {
	testkit.Check(t, store.CreateSchema(t.Context(), createEffects))
	options.Logger = testkit.Quiet
	return receiverkit.New(verifier, func(ctx context.Context, event receiverkit.Event) error {
		return store.Once(ctx, event, func(tx *sql.Tx) error {
			testkit.Must(tx.ExecContext(ctx, `INSERT INTO effects VALUES ($1)`, event.ID))
			return after()
		})
	}, options)
}

func effects(t *testing.T, store *sqlstore.Store) int {
	return testkit.Count(t, store.DB(), `SELECT count(*) FROM effects`)
}

func TestOnceCommitsTheEffectWithTheID(t *testing.T) {
	testkit.EachDatabase(t, func(t *testing.T, database testkit.Database) {
		store := database.Store(t)
		var after func() error
		for i, options := range []receiverkit.Options{{HandlerDeduplicates: true}, {Store: store}, {}} {
			receiver := effectReceiver(t, store, options, func() error { return after() })
			event := receivertest.Event{ID: strconv.Itoa(i)}

			after = func() error { return errors.New("boom") }
			testkit.Expect(t, receiver, pombo.Signed(event), 500)
			after = func() error { panic("boom") }
			testkit.Expect(t, receiver, pombo.Signed(event), 500)
			after = func() error { return nil }
			testkit.Expect(t, receiver, pombo.Signed(event), 200)
			testkit.Expect(t, receiver, pombo.Signed(event), 200)

			if got := effects(t, store); got != i+1 {
				t.Fatalf("got %d effects of %d events", got, i+1)
			}
		}
	})
}

func TestFiftyCopiesAcrossProcessesHaveOneEffect(t *testing.T) {
	testkit.EachDatabase(t, func(t *testing.T, database testkit.Database) {
		var runs atomic.Int32
		failFirst := func() error {
			if runs.Add(1) == 1 {
				return errors.New("boom")
			}
			return nil
		}
		observer, options := database.Store(t), receiverkit.Options{HandlerDeduplicates: true}
		receivers := []*receiverkit.Receiver{
			effectReceiver(t, database.Store(t), options, failFirst),
			effectReceiver(t, database.Store(t), options, failFirst),
		}
		event := receivertest.Event{ID: "evt_1"}

		statuses := make(chan int)
		for i, req := range pombo.Duplicates(event, 50) {
			go func() { statuses <- testkit.Serve(receivers[i%2], req).Code }()
		}
		for range 50 {
			if status := <-statuses; status < 500 && (status != 200 || effects(t, observer) != 1) {
				t.Errorf("got %d with %d effects", status, effects(t, observer))
			}
		}
		testkit.Expect(t, receivers[0], pombo.Signed(event), 200)
		if got := effects(t, observer); got != 1 {
			t.Errorf("got %d effects", got)
		}
	})
}

func TestExpiredIDsAreForgottenAndDeleted(t *testing.T) {
	testkit.EachDatabase(t, func(t *testing.T, database testkit.Database) {
		once := func(store *sqlstore.Store, id string) error {
			return store.Once(t.Context(), receiverkit.Event{ID: id}, func(*sql.Tx) error { return nil })
		}
		forgetful := testkit.Must(sqlstore.New(t.Context(), database.Connect(t), database.Dialect, sqlstore.Options{Retention: time.Nanosecond}))
		testkit.Check(t, once(database.Store(t), "kept"))
		testkit.Check(t, once(forgetful, "expires"))
		testkit.Await(t, "the id is forgotten", func() bool { return once(forgetful, "expires") == nil })

		testkit.Check(t, once(database.Store(t), "also kept"))
		if got := testkit.Count(t, forgetful.DB(), `SELECT count(*) FROM receiverkit_ids`); got != 2 {
			t.Errorf("got %d ids, want the two that are kept", got)
		}
	})
}

func TestProcessesCanStartTogetherAndShareACursor(t *testing.T) {
	testkit.EachDatabase(t, func(t *testing.T, database testkit.Database) {
		stores := make([]*sqlstore.Store, 8)
		var starting sync.WaitGroup
		for i := range stores {
			starting.Go(func() { stores[i] = database.Store(t) })
		}
		starting.Wait()

		previous := ""
		for i, store := range stores {
			if cursor, err := store.LoadCursor(t.Context(), "acme"); cursor != previous || err != nil {
				t.Errorf("got %q, %v; want %q", cursor, err, previous)
			}
			previous = strconv.Itoa(i)
			testkit.Check(t, store.SaveCursor(t.Context(), "acme", previous))
		}
	})
}

func TestOpenSQLiteMakesAPrivateFileOfAnyName(t *testing.T) {
	database := testkit.Database{Dialect: sqlstore.SQLite, Location: filepath.Join(t.TempDir(), "a b?c#d%41.db")}
	store := database.Store(t)

	if info := testkit.Must(os.Stat(database.Location)); info.Mode().Perm() != 0o600 || info.Size() == 0 {
		t.Errorf("got %v, %d bytes", info.Mode(), info.Size())
	}
	const full = 2
	if got := testkit.Count(t, store.DB(), `PRAGMA synchronous`); got != full {
		t.Errorf("synchronous is %d", got)
	}
}

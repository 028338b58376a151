package sqlstore_test

import (
	"database/sql"
	"errors"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/receiverkit"
	"github.com/pombo/pombo/receiverkit/internal/testkit"
	"github.com/pombo/pombo/receiverkit/sqlstore"
)

func TestPostgres(t *testing.T) {
	database := testkit.Database{Dialect: sqlstore.Postgres, Location: testservers.Postgres(t)}
	for name, test := range map[string]func(*testing.T, testkit.Database){
		"a process starts without waiting for a handler":   startsDuringATransaction,
		"each schema gets tables of its own":               keepsSchemasApart,
		"a renewal that waited for Once has lost no claim": renewsDuringOnce,
	} {
		t.Run(name, func(t *testing.T) { test(t, database) })
	}
}

// A start that waited for a table's lock would also hold up every webhook that came after it.
func startsDuringATransaction(t *testing.T, database testkit.Database) {
	impatient := database
	impatient.Location += "&lock_timeout=1s"
	testkit.Check(t, database.Store(t).Once(t.Context(), receiverkit.Event{ID: "slow"}, func(*sql.Tx) error {
		_, err := sqlstore.New(t.Context(), impatient.Connect(t), sqlstore.Postgres, sqlstore.Options{})
		return err
	}))
}

func keepsSchemasApart(t *testing.T, database testkit.Database) {
	db := database.Store(t).DB()
	testkit.Must(db.ExecContext(t.Context(), `CREATE SCHEMA other`))
	database.Location += "&search_path=other,public"
	database.Store(t)

	if got := testkit.Count(t, db, `SELECT count(*) FROM pg_indexes WHERE indexname = 'receiverkit_ids_by_expiry'`); got != 2 {
		t.Errorf("%d schemas have the index, want 2", got)
	}
}

func renewsDuringOnce(t *testing.T, database testkit.Database) {
	store, event := database.Store(t), receiverkit.Event{ID: "renewed"}
	claim := receiverkit.Claim{Key: event.Key(), Owner: "me", Lease: time.Hour}
	testkit.Check(t, store.Claim(t.Context(), claim))

	renewal := make(chan error, 1)
	testkit.Check(t, store.Once(t.Context(), event, func(*sql.Tx) error {
		go func() { renewal <- store.Claim(t.Context(), claim) }()
		testkit.Await(t, "the renewal waits", func() bool {
			return testkit.Count(t, store.DB(), `SELECT count(*) FROM pg_locks WHERE NOT granted`) > 0
		})
		return nil
	}))
	if err := <-renewal; !errors.Is(err, receiverkit.ErrDuplicate) {
		t.Errorf("got %v", err)
	}
}

// The planner's statistics go on counting the expired ids that earlier sweeps have deleted.
func TestASweepDoesNotScanTheIDsThatAreKept(t *testing.T) {
	database := testkit.Database{Dialect: sqlstore.Postgres, Location: testservers.Postgres(t)}
	observer := database.Connect(t)
	rowsScannedUpTo := func(store *sqlstore.Store, inserts int) int {
		const statistics = ` FROM pg_stat_user_tables WHERE relname = 'receiverkit_ids'`
		testkit.Check(t, store.DB().Close()) // which makes its connections report
		testkit.Await(t, "the inserts are counted", func() bool { return testkit.Count(t, observer, `SELECT n_tup_ins`+statistics) == inserts })
		return testkit.Count(t, observer, `SELECT seq_tup_read`+statistics)
	}

	store := database.Store(t)
	testkit.Must(store.DB().ExecContext(t.Context(), `
		ALTER TABLE receiverkit_ids SET (autovacuum_enabled = false);
		INSERT INTO receiverkit_ids
			SELECT i, '', i * 7919 % 50021 + CASE WHEN i % 5 = 0 THEN 0 ELSE 1e18 END FROM generate_series(1, 50000) i;
		ANALYZE receiverkit_ids;
		DELETE FROM receiverkit_ids WHERE expires_at < 50021`))
	before := rowsScannedUpTo(store, 50000)

	store = database.Store(t)
	testkit.Check(t, store.Claim(t.Context(), receiverkit.Claim{Key: "sweeps", Owner: "me", Lease: time.Hour}))
	if rows := rowsScannedUpTo(store, 50001) - before; rows > 0 {
		t.Errorf("scanned %d rows", rows)
	}
}

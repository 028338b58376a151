package sqldb_test

import (
	"bytes"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/testservers"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

// open returns a database with an empty table of birds.
func open(t *testing.T, location string) *sqldb.DB {
	db, err := sqldb.Open(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	write(t, db, func(tx *sqldb.Tx) {
		tx.Exec("CREATE TABLE birds (id BIGINT PRIMARY KEY, name TEXT NOT NULL, song BYTEA)")
	})
	return db
}

func onBoth(t *testing.T, test func(*testing.T, *sqldb.DB)) {
	testservers.OnBothDatabases(t, func(t *testing.T, location string) { test(t, open(t, location)) })
}

func infallible(work func(*sqldb.Tx)) func(*sqldb.Tx) error {
	return func(tx *sqldb.Tx) error {
		work(tx)
		return nil
	}
}

func write(t *testing.T, db *sqldb.DB, work func(*sqldb.Tx)) {
	t.Helper()
	check(t, db.Write(t.Context(), infallible(work)))
}

func read(t *testing.T, db *sqldb.DB, work func(*sqldb.Tx)) {
	t.Helper()
	check(t, db.Read(t.Context(), infallible(work)))
}

const addBird = "INSERT INTO birds (id, name) VALUES ((SELECT COUNT(*) + 1 FROM birds), $1)"

func add(t *testing.T, db *sqldb.DB, names ...string) {
	t.Helper()
	for _, name := range names {
		write(t, db, func(tx *sqldb.Tx) { tx.Exec(addBird, name) })
	}
}

func birds(tx *sqldb.Tx) (names []string) {
	for row := range tx.Query("SELECT name FROM birds ORDER BY id") {
		var name string
		row.Scan(&name)
		names = append(names, name)
	}
	return names
}

func wantBirds(t *testing.T, db *sqldb.DB, want ...string) {
	t.Helper()
	var got []string
	if read(t, db, func(tx *sqldb.Tx) { got = birds(tx) }); !slices.Equal(got, want) {
		t.Errorf("the birds are %q, want %q", got, want)
	}
}

var errNoBird = errors.New("there is no such bird")

func TestAnErrorFromTheWorkRollsItBack(t *testing.T) {
	onBoth(t, func(t *testing.T, db *sqldb.DB) {
		err := db.Write(t.Context(), func(tx *sqldb.Tx) error {
			tx.Exec(addBird, "crow")
			birds(tx) // so that the write has been sent
			return errNoBird
		})
		if !errors.Is(err, errNoBird) {
			t.Errorf("got %v, want the work's own error", err)
		}
		wantBirds(t, db)
	})
}

func TestTheFirstFailureSticksAndHidesTheWorksOwnError(t *testing.T) {
	onBoth(t, func(t *testing.T, db *sqldb.DB) {
		add(t, db, "crow")
		for name, fail := range map[string]func(*sqldb.Tx){
			"a write": func(tx *sqldb.Tx) { tx.Exec("INSERT INTO birds (id, name) VALUES (1, 'twin')") },
			"a query": func(tx *sqldb.Tx) { tx.Get("SELECT wings FROM birds").Scan(new(int)) },
			"a scan":  func(tx *sqldb.Tx) { tx.Get("SELECT name FROM birds").Scan(new(int)) },
			"Fail":    func(tx *sqldb.Tx) { tx.Fail(errors.New("damaged")) },
		} {
			for _, own := range []error{nil, errNoBird} {
				err := db.Write(t.Context(), func(tx *sqldb.Tx) error {
					tx.Exec(addBird, "dove")
					fail(tx)
					tx.Exec(addBird, "wren")
					if found := birds(tx); found != nil || tx.HasTable("birds") || tx.Err() == nil {
						t.Errorf("after %s failed, a query found %q and Err is %v", name, found, tx.Err())
					}
					return own
				})
				if !problem.Is(err, http.StatusServiceUnavailable) {
					t.Errorf("after %s failed: got %v, want a 503", name, err)
				}
				wantBirds(t, db, "crow")
			}
		}
	})
}

func TestASnapshotSeesOneMomentAndCannotWrite(t *testing.T) {
	onBoth(t, func(t *testing.T, db *sqldb.DB) {
		add(t, db, "crow")
		check(t, db.Snapshot(t.Context(), infallible(func(tx *sqldb.Tx) {
			before := birds(tx)
			add(t, db, "dove")
			if after := birds(tx); len(before) != 1 || len(after) != 1 {
				t.Errorf("it saw %q and then %q", before, after)
			}
		})))
		if db.Snapshot(t.Context(), infallible(func(tx *sqldb.Tx) { tx.Exec(addBird, "wren") })) == nil {
			t.Error("a snapshot took a write")
		}
		wantBirds(t, db, "crow", "dove")
	})
}

func TestTheClockIsReadAndOnlyAFileIsMeasured(t *testing.T) {
	onBoth(t, func(t *testing.T, db *sqldb.DB) {
		asked := time.Now().Truncate(time.Microsecond)
		if now, err := db.Now(t.Context()); err != nil || now.Before(asked) || now.After(time.Now()) {
			t.Errorf("the time is %v, %v", now, err)
		}
		add(t, db, strings.Repeat("x", 1<<20))
		full, err := db.Space(t.Context())
		check(t, err)
		write(t, db, func(tx *sqldb.Tx) { tx.Exec("DELETE FROM birds") })
		emptied, err := db.Space(t.Context())
		if measured := full.Used-emptied.Used > 1e6 && emptied.Free > 1e6; measured != (db.File() != "") || err != nil {
			t.Errorf("the space went from %+v to %+v, %v", full, emptied, err)
		}
	})
}

func TestSQLitesFilesArePrivateAndScrubbed(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?#% name")
	check(t, os.Mkdir(dir, 0o700))
	db := open(t, filepath.Join(dir, "pombo.db"))
	add(t, db, "a secret bird")
	write(t, db, func(tx *sqldb.Tx) { tx.Exec("DELETE FROM birds") })
	check(t, db.Scrub(t.Context()))
	for _, path := range []string{db.File(), db.File() + "-wal"} {
		content, err := os.ReadFile(path)
		if err != nil || bytes.Contains(content, []byte("secret")) {
			t.Fatalf("%s holds the deleted row, or %v", path, err)
		}
		if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

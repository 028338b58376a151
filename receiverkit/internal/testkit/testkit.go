// Package testkit holds what the tests of receiverkit's packages share.
package testkit

import (
	"database/sql"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the "pgx" driver
	_ "modernc.org/sqlite"             // the "sqlite" driver

	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/receiverkit/sqlstore"
)

// Secret is a signing secret in the form that every scheme takes.
const Secret = "whsec_cG9tYm8ncyBzZWNyZXQgZm9yIHRlc3RzLCAzMiBsb25n"

const (
	patience     = time.Minute
	pollInterval = 5 * time.Millisecond
)

// Quiet discards the failures that tests cause on purpose.
var Quiet = slog.New(slog.DiscardHandler)

// Must returns value, and panics if err is not nil.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Check fails the test if err is not nil.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Await waits for a fact to come true.
func Await(t testing.TB, fact string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); <-time.After(pollInterval) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", fact)
		}
	}
}

// Serve returns a handler's reply to a request.
func Serve(handler http.Handler, req *http.Request) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, req)
	return reply
}

// Expect fails the test unless a handler answers a request with a status.
func Expect(t testing.TB, handler http.Handler, req *http.Request, status int) {
	t.Helper()
	if reply := Serve(handler, req); reply.Code != status {
		t.Fatalf("got %d %q, want %d", reply.Code, reply.Body, status)
	}
}

// Send returns the status that a server answers a request with, or 0 if it gives none.
func Send(req *http.Request) int {
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0
	}
	defer resp.Body.Close()
	return resp.StatusCode
}

// Build compiles one of this module's commands, and returns its path.
func Build(t testing.TB, dir string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), filepath.Base(dir))
	build := exec.Command(testservers.Require(t, "go"), "build", "-buildvcs=false", "-o", binary, "github.com/pombo/pombo/"+dir)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build %s: %v\n%s", dir, err, output)
	}
	return binary
}

// Database is an empty database of one test's own.
type Database struct {
	Dialect  sqlstore.Dialect
	Location string // a URL or a file
}

// SQLite returns a database in a temporary file.
func SQLite(t testing.TB) Database {
	return Database{Dialect: sqlstore.SQLite, Location: filepath.Join(t.TempDir(), "test.db")}
}

// EachDatabase runs a test on SQLite and on PostgreSQL.
func EachDatabase(t *testing.T, test func(*testing.T, Database)) {
	t.Run("SQLite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("PostgreSQL", func(t *testing.T) {
		test(t, Database{Dialect: sqlstore.Postgres, Location: testservers.Postgres(t)})
	})
}

// Connect opens a new pool of connections, as another process would.
func (d Database) Connect(t testing.TB) *sql.DB {
	var db *sql.DB
	if d.Dialect == sqlstore.SQLite {
		db = Must(sqlstore.OpenSQLite(t.Context(), d.Location))
	} else {
		db = Must(sql.Open("pgx", d.Location))
	}
	t.Cleanup(func() { db.Close() })
	return db
}

// Store returns a store with connections of its own.
func (d Database) Store(t testing.TB) *sqlstore.Store {
	return Must(sqlstore.New(t.Context(), d.Connect(t), d.Dialect, sqlstore.Options{}))
}

// Count returns the one number that a query selects.
func Count(t testing.TB, db *sql.DB, query string) int {
	t.Helper()
	var count int
	Check(t, db.QueryRowContext(t.Context(), query).Scan(&count))
	return count
}

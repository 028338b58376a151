package sqldb_test

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testservers"
)

func TestAnOutageIsNeverAbsence(t *testing.T) {
	server := testservers.StartPostgres(t)
	db := open(t, server.URL)
	add(t, db, "crow")
	wantBirds(t, db, "crow")
	server.Kill()
	for range 2 { // first on connections that were open, and then on none
		for _, run := range []func(context.Context, func(*sqldb.Tx) error) error{db.Read, db.Write, db.Snapshot} {
			err := run(t.Context(), func(tx *sqldb.Tx) error {
				if !tx.Get("SELECT id FROM birds").Scan(new(int)) {
					return errNoBird
				}
				return nil
			})
			if !problem.Is(err, http.StatusServiceUnavailable) {
				t.Errorf("got %v, want a 503", err)
			}
		}
	}
	server.Restart()
	add(t, db, "dove")
	wantBirds(t, db, "crow", "dove")
}

func TestACommitWaitsForTheDiskWhateverTheDefault(t *testing.T) {
	db := open(t, testservers.Database(t)+"&synchronous_commit=off")
	var setting string
	if write(t, db, func(tx *sqldb.Tx) { tx.Get("SELECT current_setting('synchronous_commit')").Scan(&setting) }); setting != "on" {
		t.Errorf("synchronous_commit is %q", setting)
	}
}

func TestARoleThatCannotCreateTablesStartsOnceTheyExist(t *testing.T) {
	owner := testservers.Postgres(t)
	testservers.Exec(t, owner, `REVOKE CREATE ON SCHEMA public FROM PUBLIC; CREATE ROLE clerk LOGIN;
		ALTER DEFAULT PRIVILEGES GRANT SELECT, INSERT, UPDATE, DELETE ON TABLES TO clerk`)
	clerk := strings.Replace(owner, "//pombo@", "//clerk@", 1)
	start := func(location string) error {
		db, err := sqldb.Open(t.Context(), location)
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		records, err := store.Open(t.Context(), db, store.Config{})
		if err == nil {
			defer records.Close()
			_, err = records.Join(t.Context(), store.Node{ID: "node"}, 0)
		}
		return err
	}
	if err := start(clerk); err == nil || !strings.Contains(err.Error(), "permission denied") {
		t.Errorf("with no tables: got %v, want PostgreSQL's refusal", err)
	}
	check(t, start(owner))
	check(t, start(clerk))
}

func TestNoErrorQuotesAPassword(t *testing.T) {
	t.Chdir(t.TempDir()) // where a location that is taken for a file would land
	server, _ := url.Parse(testservers.Database(t))
	for _, location := range []string{
		"postgres://nobody:hunter2@HOST/postgres", "postgres://pombo:hunter2@HOST/missing", "postgres://nobody@HOST/postgres?password=hunter2",
		"postgres://pombo:hunter%zz@HOST/postgres", "postgres://pombo:hunter2@HOST/postgres?sslmode=odd", "postgres://pombo:hunter2@HOST:port/postgres",
		"postgres://SERVER/hunter@HOST/postgres", "postgres://SERVER?hunter@HOST/postgres", "postgres://SERVER#hunter@HOST/postgres",
		"mysql://pombo:hunter2@HOST/pombo", "postgres:/pombo:hunter2@HOST/pombo", "host=127.0.0.1 port=odd password=hunter2", "user=pombo password=hunter2",
	} {
		// SERVER stands for a user and the digits that begin a password, which a parser takes for a host and a port.
		db, err := sqldb.Open(t.Context(), strings.NewReplacer("HOST", server.Host, "SERVER", server.Host).Replace(location))
		if err == nil {
			db.Close()
		}
		if err == nil || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: got %v, want a refusal with no password", location, err)
		}
	}
}

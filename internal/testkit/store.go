package testkit

import (
	"testing"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/store"
)

// OpenStore opens the store in a database until the test ends, with no node around it.
func OpenStore(t testing.TB, location string, config store.Config) *store.Store {
	t.Helper()
	db := Must(sqldb.Open(t.Context(), location))(t)
	t.Cleanup(db.Close)
	s := Must(store.Open(t.Context(), db, config))(t)
	t.Cleanup(s.Close)
	return s
}

// Exec runs a statement behind the back of whatever uses a database.
func Exec(t testing.TB, db *sqldb.DB, statement string, args ...any) {
	t.Helper()
	err := db.Write(t.Context(), func(tx *sqldb.Tx) error {
		tx.Exec(statement, args...)
		return nil
	})
	if err != nil {
		t.Fatalf("%s: %v", statement, err)
	}
}

// Count returns the number of rows that follow a FROM, as in Count(t, db, "pombo_keys WHERE role = 'admin'").
func Count(t testing.TB, db *sqldb.DB, from string) (count int) {
	t.Helper()
	err := db.Read(t.Context(), func(tx *sqldb.Tx) error {
		tx.Get("SELECT COUNT(*) FROM " + from).Scan(&count)
		return nil
	})
	if err != nil {
		t.Fatalf("%s: %v", from, err)
	}
	return count
}

package faults

import (
	"testing"

	"github.com/pombo/pombo/internal/app"
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/testkit"
)

// openStores opens, for reading, the database of a service that was started with flags.
func openStores(t testing.TB, flags ...string) *app.Stores {
	t.Helper()
	settings := testkit.Must(app.ParseSettings(flags...))(t)
	stores := testkit.Must(app.ReadStores(t.Context(), settings.StoreSettings))(t)
	t.Cleanup(stores.Close)
	return stores
}

// count returns the number of rows that follow a FROM, or -1 while the database is away.
func (r *run) count(from string, args ...any) int {
	rows := -1
	_ = r.stores.DB.Read(r.t.Context(), func(tx *sqldb.Tx) error {
		tx.Get("SELECT COUNT(*) FROM "+from, args...).Scan(&rows)
		return nil
	})
	return rows
}

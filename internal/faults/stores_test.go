package faults

import (
	"log/slog"
	"testing"

	"github.com/pombo/pombo/internal/app"
	"github.com/pombo/pombo/internal/testkit"
)

// openStores opens, for reading, the stores of a service that was started with flags.
func openStores(t testing.TB, flags ...string) *app.Stores {
	t.Helper()
	settings := testkit.Must(app.ParseSettings(flags...))(t)
	stores := testkit.Must(app.ReadStores(t.Context(), settings.StoreSettings, slog.New(slog.DiscardHandler)))(t)
	t.Cleanup(stores.Close)
	return stores
}

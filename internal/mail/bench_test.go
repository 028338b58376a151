package mail

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testservers"
)

// BenchmarkIdleWatch times the check that a node makes twice a minute, over 10,000 tenants with no news.
func BenchmarkIdleWatch(b *testing.B) {
	for _, name := range []string{"sqlite", "postgres"} {
		for _, disabled := range []int{0, 10_000} {
			b.Run(fmt.Sprintf("%s/disabled=%d", name, disabled), func(b *testing.B) {
				check := func(err error) {
					if err != nil {
						b.Fatal(err)
					}
				}
				location := filepath.Join(b.TempDir(), "pombo.db")
				if name == "postgres" {
					location = testservers.Database(b)
				}
				db, err := sqldb.Open(b.Context(), location)
				check(err)
				defer db.Close()
				records, err := store.Open(b.Context(), db, store.Config{})
				check(err)
				defer records.Close()

				var rows sqldb.Inputs
				for i := range 10_000 {
					if i < disabled {
						rows.Add(i+1, 1, "s", 1, "disabled", 0, 0, "{}", i+1, 0, 0)
					} else {
						rows.Add(i+1, 1, "s", 1, "active", 0, 0, "{}", 0, 0, 0)
					}
				}
				m := New(records, nil, Config{}, slog.Default())
				check(m.write(b.Context(), func(tx *sqldb.Tx) {
					tx.Insert("pombo_subscriptions", "tenant, number, id, version, status, pending, gate, state, unhealthy_since, breaker_open, review_at", rows)
				}))
				for more := true; more; check(err) {
					more, err = m.watch(b.Context())
				}
				for b.Loop() {
					_, err = m.watch(b.Context())
					check(err)
				}
			})
		}
	}
}

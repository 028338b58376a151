package archive

import (
	"database/sql"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testservers"
)

func TestErrorsKeepThePassword(t *testing.T) {
	t.Chdir(t.TempDir())
	closed := "127.0.0.1:" + testservers.FreePort(t)
	for location, want := range map[string]string{
		"postgres://pombo:hunter2@" + closed + "/db":         "refused",
		" PostgreSQL://" + closed + "/db?password=hunter2\n": "refused",
		"postgres://pombo:hunter2%zz@" + closed + "/db":      "percent-encode",
		"postgres://pombo:a/hunter2@" + closed + "/db":       "percent-encode",
		"postgres://" + closed + "/hunter2@" + closed:        "percent-encode",
		"postgres:/pombo:hunter2@" + closed + "/db":          "postgres:// URL or the path",
		"mysql://pombo:hunter2@" + closed + "/db":            "postgres:// URL or the path",
		"host=127.0.0.1 password=hunter2":                    "postgres:// URL or the path",
		"":                                                   "postgres:// URL or the path",
	} {
		if _, err := Open(t.Context(), location); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q and no password", location, err, want)
		}
	}
}

func TestLookupsReadNoOtherRowsOfATenantThatTheStatisticsLack(t *testing.T) {
	a := open(t, postgresServer(t)(t))
	fill := func(tenant string) {
		records := make([]*store.Record, 2000)
		for i := range records {
			records[i] = record(tenant, i, "1")
			records[i].Event.CallerID = fmt.Sprint("id", i)
		}
		put(t, a, records...)
	}
	fill("known")
	must(a.writer.Exec("ANALYZE"))
	fill("new")

	positions, ids := slices.Repeat([]store.Position{start}, 20), slices.Repeat([]string{"id0"}, 20)
	for index, l := range map[string]lookup{
		"by_position": eventsAt("new", positions), "by_id": eventsNamed("new", ids), "pkey": deliveriesAt("new", 0, positions),
	} {
		if plan := explain(t, a, a.onRows("DELETE", l)); !strings.Contains(plan, index) || strings.Contains(plan, "Filter") {
			t.Errorf("a lookup does not go straight to its rows in %s:\n%s", index, plan)
		}
	}
}

func TestAStalledDatabaseGivesA503AndRecovers(t *testing.T) {
	location := postgresServer(t)(t)
	a, r := open(t, location), record("acme", 1, "1")
	other := must(sql.Open("pgx", location))
	defer other.Close()
	stall := must(other.Begin())
	must(stall.Exec("LOCK TABLE pombo_events"))

	a.readTimeout, a.writeTimeout = 50*time.Millisecond, 50*time.Millisecond
	_, readErr := a.Load(t.Context(), "acme", []store.Position{start}, store.Whole)
	for _, err := range []error{readErr, a.Put(t.Context(), []*store.Record{r})} {
		if !problem.Is(err, http.StatusServiceUnavailable) {
			t.Fatalf("got %v, want a 503", err)
		}
	}

	a.readTimeout, a.writeTimeout = readTimeout, writeTimeout
	equal(t, "error", stall.Rollback(), nil)
	put(t, a, r)
	equal(t, "the record", load(t, a, r), r)
}

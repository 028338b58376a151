package archive

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
)

var _ history.Archive = (*Archive)(nil)

var suite = map[string]func(t *testing.T, location string){
	"records come back whole after a restart": testRoundTrip,
	"the latest copy wins":                    testLatestCopyWins,
	"a put is all or nothing":                 testPutIsAtomic,
	"any text is only a name":                 testOddNames,
	"expiry takes the oldest idle events":     testExpire,
	"an erased tenant stays erased":           testErase,
	"nodes share one archive":                 testSeveralNodes,
	"a newer schema is refused":               testNewerSchema,
	"lists agree with a model":                testAgainstModel,
	"every query has an index":                testIndexes,
}

func TestSQLite(t *testing.T)   { runSuite(t, sqliteFile) }
func TestPostgres(t *testing.T) { runSuite(t, postgresServer(t)) }

func runSuite(t *testing.T, newLocation database) {
	for name, test := range suite {
		t.Run(name, func(t *testing.T) { test(t, newLocation(t)) })
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func load(t *testing.T, a *Archive, r *store.Record) *store.Record {
	return must(a.Load(t.Context(), r.Event.Tenant, []store.Position{r.Event.Position}, store.Whole))[0]
}

// sizes returns the counter of events, and the rows of events and of deliveries.
func sizes(t *testing.T, a *Archive) [3]int64 {
	t.Helper()
	counts := [3]int64{must(a.Stats(t.Context())).Events}
	if err := a.readers.QueryRow("SELECT (SELECT COUNT(*) FROM pombo_events), (SELECT COUNT(*) FROM pombo_deliveries)").Scan(&counts[1], &counts[2]); err != nil {
		t.Fatal(err)
	}
	return counts
}

func testRoundTrip(t *testing.T, location string) {
	const data = `{"z":1, "a":1.10,"n":9007199254740993,"s":"😀\u0000"}`
	r := record("acme", 1, data)
	r.Event.CallerID, r.Event.OrderingKey = "order-1", "customer 7"
	first := open(t, location)
	put(t, first, r)
	first.Close()

	a := open(t, location)
	equal(t, "the archive's id", a.ID(), first.ID())
	loaded := must(a.Load(t.Context(), "acme", []store.Position{start, r.Event.Position}, store.Whole))
	equal(t, "records", loaded, []*store.Record{nil, r})
	_, body, err := loaded[1].Event.Body()
	equal(t, "error", err, nil)
	equal(t, "data", string(body), data)
	equal(t, "positions", must(a.Positions(t.Context(), "acme", []string{"Order-1", "order-1"})), []store.Position{0, r.Event.Position})
	equal(t, "another tenant's", load(t, a, record("Acme", 1, data)), nil)
}

func testLatestCopyWins(t *testing.T, location string) {
	a := open(t, location)
	failed, replayed := record("acme", 1, `"secret"`), record("acme", 1, `"secret"`)
	failed.Deliveries[0].Status = store.StatusFailed
	replayed.Finished++
	put(t, a, failed)
	put(t, a, failed, replayed, failed, record("acme", 2, "2"))
	put(t, a, failed)
	equal(t, "after a late copy", load(t, a, failed), replayed)
	equal(t, "sizes", sizes(t, a), [3]int64{2, 2, 2})

	erased := *replayed
	erased.Event = replayed.Event.WithoutData()
	put(t, a, &erased)
	put(t, a, replayed)
	equal(t, "after a copy with data", load(t, a, failed), &erased)
}

func testPutIsAtomic(t *testing.T, location string) {
	a := open(t, location)
	must(a.writer.Exec("ALTER TABLE pombo_deliveries RENAME TO away"))
	if err := a.Put(t.Context(), interleaved(0, 10)); !problem.Is(err, http.StatusServiceUnavailable) {
		t.Fatalf("got %v, want a 503", err)
	}
	must(a.writer.Exec("ALTER TABLE away RENAME TO pombo_deliveries"))
	equal(t, "sizes", sizes(t, a), [3]int64{})
}

func testOddNames(t *testing.T, location string) {
	a := open(t, location)
	put(t, a, record("007", 1, "1"))
	for _, name := range []string{"7", "\x00", "\xff", `\x41`, "' OR 1=1 --", "?"} {
		equal(t, "events", must(a.Events(t.Context(), store.EventQuery{Tenant: name, To: store.LastPosition, Limit: 9})), nil)
		equal(t, "positions", must(a.Positions(t.Context(), "007", []string{name})), []store.Position{0})
		q := store.DeliveryQuery{Tenant: "007", Subscription: name, Before: store.LastDelivery(store.LastPosition), Limit: 9}
		equal(t, "deliveries", must(a.Deliveries(t.Context(), q)), nil)
	}
}

func testExpire(t *testing.T, location string) {
	a := open(t, location)
	slow, scheduled, first, second, other := record("acme", 1, "1"), record("acme", 2, "2"), record("acme", 3, "3"), record("acme", 4, "4"), record("zeta", 5, "5")
	slow.Finished += 1000
	scheduled.Event.DeliverAt = start + 2_000_000
	put(t, a, slow, scheduled, first, second, other)

	refusal := problem.Unavailable("the store", errors.New("down"))
	_, err := a.Expire(t.Context(), start.Time().Add(time.Hour), 9, func(map[string]store.Place) error { return refusal })
	equal(t, "error", err, refusal)
	equal(t, "sizes after a failed note", sizes(t, a), [3]int64{5, 5, 5})

	expire := func(after time.Duration, limit, wantRemoved int, want map[string]store.Place) {
		t.Helper()
		var noted map[string]store.Place
		removed := must(a.Expire(t.Context(), start.Time().Add(after), limit, func(places map[string]store.Place) error {
			noted = places
			return nil
		}))
		equal(t, "removed", removed, wantRemoved)
		equal(t, "noted", noted, want)
	}
	expire(time.Second, 2, 2, map[string]store.Place{"acme": second.Event.Place()})
	expire(time.Second, 2, 1, map[string]store.Place{"zeta": other.Event.Place()})
	expire(time.Second, 2, 0, nil)
	expire(time.Hour, 9, 2, map[string]store.Place{"acme": scheduled.Event.Place()})
	equal(t, "sizes", sizes(t, a), [3]int64{})
}

func testErase(t *testing.T, location string) {
	a := open(t, location)
	kept, other, late := record("acme", 9, "9"), record("zeta", 1, "1"), record("acme", 4, "4")
	put(t, a, record("acme", 1, "1"), record("acme", 2, "2"), record("acme", 3, "3"), kept)
	for _, want := range []int{2, 1, 0} {
		equal(t, "removed", must(a.Erase(t.Context(), "acme", late.Event.Position, 2)), want)
	}
	put(t, a, late, other)
	equal(t, "an event whose move began before the erasure", load(t, a, late), nil)
	equal(t, "a later event", load(t, a, kept), kept)
	equal(t, "sizes", sizes(t, a), [3]int64{2, 2, 2})
}

func testSeveralNodes(t *testing.T, location string) {
	var nodes [4]*Archive
	var errs [4]error
	var running sync.WaitGroup
	for i := range nodes {
		running.Go(func() {
			if nodes[i], errs[i] = Open(t.Context(), location); errs[i] == nil {
				t.Cleanup(func() { nodes[i].Close() })
				errs[i] = nodes[i].Put(t.Context(), interleaved(100*i, 300))
			}
		})
	}
	running.Wait()
	equal(t, "errors", errors.Join(errs[:]...), nil)
	for _, node := range nodes {
		equal(t, "id", node.ID(), nodes[0].ID())
	}
	equal(t, "sizes", sizes(t, nodes[0]), [3]int64{600, 600, 600})
}

func testNewerSchema(t *testing.T, location string) {
	next := len(migrations) + 1
	must(open(t, location).writer.Exec(fmt.Sprintf("INSERT INTO pombo_migrations VALUES (%d)", next)))
	if _, err := Open(t.Context(), location); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("schema version %d", next)) {
		t.Fatalf("got %v, want the version named", err)
	}
}

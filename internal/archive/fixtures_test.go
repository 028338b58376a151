package archive

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testservers"
)

// start is the position of the first event in these tests.
var start = store.PositionAt(time.Date(2027, 1, 2, 10, 0, 0, 0, time.UTC))

// A database makes the locations of empty archives.
type database func(testing.TB) string

func sqliteFile(t testing.TB) string { return filepath.Join(t.TempDir(), "archive #1?.db") }

// postgresServer gives each archive a schema of its own.
func postgresServer(t testing.TB) database {
	url := testservers.Postgres(t)
	db := must(sql.Open("pgx", url))
	t.Cleanup(func() { db.Close() })
	return func(testing.TB) string {
		schema := fmt.Sprintf("test_%x", rand.Uint64())
		must(db.Exec("CREATE SCHEMA " + schema))
		return url + "&search_path=" + schema
	}
}

func open(t testing.TB, location string) *Archive {
	t.Helper()
	a, err := Open(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { a.Close() })
	return a
}

func put(t testing.TB, a *Archive, records ...*store.Record) {
	t.Helper()
	if err := a.Put(t.Context(), records); err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// record is an event that was accepted offset milliseconds after the start,
// and delivered at once.
func record(tenant string, offset int, data string) *store.Record {
	e := &store.Event{Tenant: tenant, Position: start + store.Position(offset)*1000, Type: "order.created", Lanes: []int{1}}
	e.SetData([]byte(data))
	return &store.Record{
		Event: e, Finished: store.Millis(e.Position / 1000),
		Deliveries: []store.Delivery{{Lane: 1, Subscription: "sub_01JGZX5Q8R7T6V5W4X3Y2Z1A0B", Status: store.StatusSucceeded}},
	}
}

// orderLines is about 1 KiB of JSON that compresses like real data and no better.
func orderLines() string {
	var lines strings.Builder
	for lines.Len() < 1000 {
		fmt.Fprintf(&lines, `{"sku":"%016x","name":"item %d","quantity":%d,"cents":%d},`, rand.Uint64(), rand.IntN(1e4), 1+rand.IntN(9), rand.IntN(1e6))
	}
	return "[" + lines.String() + "{}]"
}

// interleaved returns events of 100 tenants in turn.
func interleaved(first, count int) []*store.Record {
	records, data := make([]*store.Record, count), orderLines()
	for i := range records {
		records[i] = record(fmt.Sprintf("tenant-%d", i%100), first+i, data)
	}
	return records
}

package outbox

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/testservers"
)

// The floor is what keeps polls from walking dead rows, so it must pass them in spite of an old
// snapshot, and of a long transaction on another table. It must never pass an open insert.
func TestTheFloorPassesDeadRowsAndWaitsForOpenInserts(t *testing.T) {
	url, ctx := testservers.Database(t), t.Context()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	session := func(statements string) *pgx.Conn {
		conn, err := pgx.Connect(ctx, url)
		check(err)
		t.Cleanup(func() { conn.Close(ctx) })
		_, err = conn.Exec(ctx, statements)
		check(err)
		return conn
	}
	const insert100 = "INSERT INTO pombo_outbox (tenant, type, data) SELECT 'acme', 'note', '1' FROM generate_series(1, 100)"
	session(Schema + "CREATE TABLE other (n int)")
	session("BEGIN ISOLATION LEVEL REPEATABLE READ; INSERT INTO other VALUES (1)")
	db, err := sqldb.Open(ctx, url)
	check(err)
	defer db.Close()
	r := &reader{db: db, maxEventBytes: 100, nextFullRead: time.Now().Add(time.Hour)}
	want := func(wantRows int, wantFloor int64) {
		t.Helper()
		found := 0
		for range 4 {
			r.nextMark = time.Time{}
			rows, _, err := r.read(ctx)
			for _, row := range rows {
				found, row.published = found+1, true
			}
			check(err)
			check(settle(ctx, db, rows))
		}
		if found != wantRows || r.floor != wantFloor {
			t.Fatalf("got %d rows and the floor %d, want %d and %d", found, r.floor, wantRows, wantFloor)
		}
	}

	session(insert100)
	want(100, 100)
	session("BEGIN; " + insert100 + "; ROLLBACK")
	late := session("BEGIN; " + insert100)
	session(insert100)
	want(100, 100)
	_, err = late.Exec(ctx, "COMMIT")
	check(err)
	want(100, 400)
}

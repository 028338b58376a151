package outbox_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pombo/pombo/internal/outbox"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

// An application has a database with an outbox.
type application struct {
	*pgxpool.Pool
	url string
	t   testing.TB
}

func newApplication(t testing.TB, url string) application {
	testservers.Exec(t, url, outbox.Schema)
	pool := testkit.Must(pgxpool.New(t.Context(), url+"&pool_max_conns=8"))(t)
	t.Cleanup(pool.Close)
	return application{pool, url, t}
}

// start returns an application, its pombo, and the endpoint of its tenant acme.
func start(t testing.TB, flags ...string) (application, *testkit.Service, *testkit.Receiver) {
	app, receiver := newApplication(t, testservers.Database(t)), testkit.NewReceiver(t)
	node := testkit.Start(t, append(flags, "--outbox", app.url)...)
	node.Subscribe("acme", receiver.URL, `"ordered":true,"body":"raw"`)
	return app, node, receiver
}

func (a application) exec(statement string, args ...any) {
	a.t.Helper()
	testkit.Must(a.Exec(a.t.Context(), statement, args...))(a.t)
}

// insertNumbers adds a row for each number from $2 to $3, for the tenant $1.
const insertNumbers = "INSERT INTO pombo_outbox (tenant, type, ordering_key, data) SELECT $1, 'count', 'k', to_json(n) FROM generate_series($2::int, $3::int) AS n"

func (a application) insert(tenant string, first, last int) {
	a.t.Helper()
	a.exec(insertNumbers, tenant, first, last)
}

func (a application) begin() pgx.Tx {
	tx := testkit.Must(a.Begin(a.t.Context()))(a.t)
	a.t.Cleanup(func() { _ = tx.Rollback(a.t.Context()) })
	return tx
}

func (a application) number(query string) (n int) {
	a.t.Helper()
	if err := a.QueryRow(a.t.Context(), query).Scan(&n); err != nil {
		a.t.Fatal(err)
	}
	return n
}

func (a application) awaitRows(where string, count int) {
	a.t.Helper()
	testkit.Eventually(a.t, fmt.Sprint(count, " rows where ", where), func() bool { return a.number("SELECT count(*) FROM pombo_outbox WHERE "+where) == count })
}

func awaitLog(t *testing.T, node *testkit.Service, text string) {
	t.Helper()
	testkit.Eventually(t, "the log to say "+text, func() bool { return strings.Contains(node.Log(), text) })
}

func wantBodies(t *testing.T, receiver *testkit.Receiver, want ...string) {
	t.Helper()
	var got []string
	for _, request := range receiver.Await(len(want)) {
		got = append(got, request.Body)
	}
	if strings.Join(got, "|") != strings.Join(want, "|") {
		t.Errorf("got %.200q, want %.200q", got, want)
	}
}

// wantNumbers wants a tenant's events to be the numbers from 1 to last, once each and in order.
func wantNumbers(t *testing.T, node *testkit.Service, tenant string, last int) {
	t.Helper()
	type page struct {
		Data []struct {
			Data int `json:"data"`
		} `json:"data"`
		Cursor string `json:"next_cursor"`
	}
	seen := 0
	for cursor := ""; ; {
		next := testkit.Decode[page](node.Call("GET", "/v1/tenants/"+tenant+"/feed?limit=250&cursor="+cursor, "").Want(200))
		for _, event := range next.Data {
			if seen++; event.Data != seen {
				t.Fatalf("event %d of %s is %d", seen, tenant, event.Data)
			}
		}
		if cursor = next.Cursor; len(next.Data) == 0 {
			break
		}
	}
	if seen != last {
		t.Errorf("%s has %d events, want %d", tenant, seen, last)
	}
}

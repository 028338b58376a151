package app_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

func ask(t *testing.T, database, query string) (answer string) {
	t.Helper()
	conn := testkit.Must(pgx.Connect(t.Context(), database+"&default_query_exec_mode=simple_protocol"))(t)
	defer conn.Close(t.Context())
	if err := conn.QueryRow(t.Context(), query).Scan(&answer); err != nil {
		t.Fatal(err)
	}
	return answer
}

// With one connection behind the bouncer, its other client gets the very session that pombo uses.
func TestPgBouncerWorksAndItsOtherClientsSeeNothingOfPombo(t *testing.T) {
	for _, connections := range []int{1, 3} {
		t.Run(fmt.Sprint(connections, " connections"), func(t *testing.T) {
			f := newFleet(t)
			f.database = testservers.PgBouncer(t, f.database, connections)
			const session = `SELECT concat_ws(' ', (SELECT string_agg(name || '=' || setting, ' ') FROM pg_settings WHERE source = 'session'),
				(SELECT count(*) FROM pg_prepared_statements), (SELECT count(*) FROM pg_listening_channels()),
				(SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()))`
			before := ask(t, f.database, session)
			nodes, receiver := []*testkit.Service{f.start(), f.start()}, testkit.NewReceiver(t)
			wantDelivery(t, nodes[0])
			nodes[1].Subscribe("globex", receiver.URL)
			for i := range 40 {
				nodes[i%2].Publish("globex", "note", "1")
				if during := ask(t, f.database, session); during != before {
					t.Fatalf("the session was %q, and is %q", before, during)
				}
			}
			receiver.Await(40)
		})
	}
}

func TestAFirstStartWithoutCreateNamesTheRight(t *testing.T) {
	f := newFleet(t)
	owner := testservers.Postgres(t)
	testservers.Exec(t, owner, `REVOKE CREATE ON SCHEMA public FROM PUBLIC; CREATE ROLE clerk LOGIN;
		ALTER DEFAULT PRIVILEGES GRANT SELECT, INSERT, UPDATE, DELETE ON TABLES TO clerk`)
	f.database = strings.Replace(owner, "//pombo@", "//clerk@", 1)
	f.wantRefusal("the right to create tables")
	testkit.Start(t, "--redis", f.URL, "--database", owner).App.Close()
	wantDelivery(t, f.start())
}

func TestServicesInTwoSchemasShareNothing(t *testing.T) {
	t.Parallel()
	database := testservers.Database(t)
	testservers.Exec(t, database, `CREATE SCHEMA one; CREATE SCHEMA "Two"`)
	one, two := testkit.Start(t, "--database", database+"&options=-csearch_path%3Done"), testkit.Start(t, "--database", database+"&schema=Two")
	wantDelivery(t, one)
	wantDelivery(t, two)
	const schemas = "SELECT string_agg(schemaname, ' ' ORDER BY schemaname) FROM pg_tables WHERE tablename = 'pombo_meta'"
	if got := ask(t, database, schemas); got != "Two one" {
		t.Errorf("the tables are in %s", got)
	}
}

func TestDatabaseURLsAsHostsAndFrameworksWriteThem(t *testing.T) {
	t.Parallel()
	server := testkit.Must(url.Parse(testservers.Database(t)))(t)
	fill := strings.NewReplacer("ADDRESS", server.Host, "PORT", server.Port(), "NAME", server.Path[1:])
	for _, form := range []string{
		"postgresql://pombo@ADDRESS/NAME", "POSTGRES://pombo:p%40ss@ADDRESS/NAME?sslmode=prefer&channel_binding=prefer\r\n",
		"postgresql+psycopg2://pombo@ADDRESS/NAME", "jdbc:postgresql://ADDRESS/NAME?user=pombo&password=x&currentSchema=public&prepareThreshold=0",
		"postgres://pombo@ADDRESS/NAME?pgbouncer=true&connection_limit=1&pool_timeout=0&schema=public&supa=base-pooler.x",
		"host=127.0.0.1 port=PORT dbname=NAME user=pombo password='a b'", "user=pombo dbname=NAME host=127.0.0.1 port=PORT",
	} {
		db, err := sqldb.Open(t.Context(), fill.Replace(form))
		if err != nil {
			t.Fatalf("%s: %v", form, err)
		}
		if db.Close(); db.File() != "" {
			t.Errorf("%s was taken for a file", form)
		}
	}
}

// startWaiting starts the binary, and returns once it says that it waits for something.
func startWaiting(t *testing.T, what string, flags ...string) (ready func() bool) {
	t.Helper()
	address := "127.0.0.1:" + testservers.FreePort(t)
	flags = append([]string{"serve", "--listen", address, "--api-key", testkit.AdminKey, "--encryption-key", testkit.EncryptionKey, "--allow-network", "127.0.0.1"}, flags...)
	process := testservers.Start(t, exec.Command(testkit.Binary(t), flags...), address)
	testkit.Eventually(t, "the node to wait for "+what, func() bool { return strings.Contains(process.Output(), "waiting for "+what) })
	status := func(path string) int {
		response, err := http.Get("http://" + address + path)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		return response.StatusCode
	}
	if live, ready := status("/healthz"), status("/readyz"); live != http.StatusOK || ready != http.StatusServiceUnavailable {
		t.Fatalf("a node that waits answers %d for its health and %d for its readiness", live, ready)
	}
	return func() bool { return status("/readyz") == http.StatusOK }
}

func TestANodeThatStartsBeforeItsStoresWaitsForThem(t *testing.T) {
	f, database := newFleet(t), testservers.StartPostgres(t)
	f.Kill()
	first := startWaiting(t, "Redis", "--redis", f.URL, "--database", database.URL)
	database.Kill()
	second := startWaiting(t, "the database", "--redis", f.URL, "--database", database.URL)
	database.Restart()
	f.Restart()
	testkit.Eventually(t, "both nodes to be ready", func() bool { return first() && second() })
	f.wantRefusal(`role "stranger" does not exist`, "--database", strings.Replace(database.URL, "//pombo@", "//stranger@", 1))
}

func TestANodeFindsThePrimaryAndFollowsAFailover(t *testing.T) {
	f, primary := newFleet(t), testservers.StartPostgres(t)
	standby := primary.Standby()
	f.wantRefusal("a database that takes writes", "--database", standby.URL)

	hostOf := func(s *testservers.PostgresServer) string { return testkit.Must(url.Parse(s.URL))(t).Host }
	f.database = "postgres://pombo@" + hostOf(standby) + "," + hostOf(primary) + "/postgres"
	node, receiver := f.start(), testkit.NewReceiver(t)
	sub := node.Subscribe("acme", receiver.URL, `"paused":true`)
	event := node.Publish("acme", "note", "1")
	testkit.Eventually(t, "the standby to have the event", func() bool {
		return ask(t, standby.URL, "SELECT (to_regclass('pombo_event_log') IS NOT NULL)::text") == "true" &&
			ask(t, standby.URL, "SELECT count(*)::text FROM pombo_delivery_log") != "0"
	})
	onStandby := startWaiting(t, "a database that takes writes", "--redis", f.URL, "--database", standby.URL)

	// The old primary stays up and keeps its connections, as some hosts' do.
	testservers.Exec(t, standby.URL, "SELECT pg_promote()")
	testservers.Exec(t, primary.URL, "ALTER SYSTEM SET default_transaction_read_only = on")
	testservers.Exec(t, primary.URL, "SELECT pg_reload_conf()")
	testkit.Eventually(t, "the node that waited to be ready", onStandby)
	testkit.Eventually(t, "the resume to reach the new primary", func() bool {
		_, err := node.Tenant("acme").Resume(t.Context(), sub.ID)
		return err == nil && len(receiver.Requests()) > 0
	})
	node.AwaitStatus("acme", event, client.Succeeded)
}

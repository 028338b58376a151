package outbox_test

import (
	"cmp"
	"net/http"
	"strings"
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/outbox"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

func TestARowArrivesByteForByteWithAllOfItsColumns(t *testing.T) {
	t.Parallel()
	app, node, receiver := start(t)
	const data = "{\"z\":1, \"a\":1.10,\r\n\"n\":9007199254740993,\"z\":\"🕊 <&> \\u0000 \\ud800\"}"
	app.exec("INSERT INTO pombo_outbox (tenant, type, data) VALUES ('acme', 'note', $1::text::json)", data)
	wantBodies(t, receiver, data)
	if id := receiver.Requests()[0].EventID; len(id) != 36 {
		t.Errorf("the id %s is no UUID", id)
	}

	for range 2 { // the second is a repeat
		app.exec(`INSERT INTO pombo_outbox (tenant, type, data, id, ordering_key, tags, deliver_at)
			VALUES ('acme', 'later', 'null', 'e1', 'clé', '{order:1042,eu}', now() + interval '1 day')`)
	}
	app.awaitRows("true", 0)
	node.Call("GET", "/v1/tenants/acme/events/e1", "").Want(http.StatusOK, `"ordering_key":"clé"`, `"tags":["order:1042","eu"]`, `"deliver_at":"`)
	if got := node.AwaitStatus("acme", "e1", client.Pending); len(got.Attempts) > 0 {
		t.Errorf("it was sent before its time: %+v", got)
	}
}

func TestTextArrivesAsUTF8FromADatabaseInLatin1(t *testing.T) {
	t.Parallel()
	server, receiver := testservers.Postgres(t), testkit.NewReceiver(t)
	testservers.Exec(t, server, "CREATE DATABASE old ENCODING LATIN1 TEMPLATE template0")
	url := strings.Replace(server, "/postgres?", "/old?", 1)
	app := newApplication(t, url+"&client_encoding=UTF8")
	testkit.Start(t, "--outbox", url).Subscribe("acme", receiver.URL, `"body":"raw"`)
	app.exec(`INSERT INTO pombo_outbox (tenant, type, data, ordering_key) VALUES ('acme', 'note', '"café"', 'clé')`)
	wantBodies(t, receiver, `"café"`)
}

func TestALateCommitIsPublishedInOrderAndARollbackNever(t *testing.T) {
	t.Parallel()
	app, _, receiver := start(t)
	late, undone := app.begin(), app.begin()
	testkit.Must(late.Exec(t.Context(), insertNumbers, "acme", 2, 2))(t)
	testkit.Must(undone.Exec(t.Context(), insertNumbers, "acme", 99, 99))(t)
	app.insert("acme", 1, 1)
	receiver.Await(1)
	if err := undone.Rollback(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := late.Commit(t.Context()); err != nil {
		t.Fatal(err)
	}
	app.insert("acme", 3, 3)
	wantBodies(t, receiver, "1", "2", "3")
}

func TestABadRowIsParkedAndBlocksNothing(t *testing.T) {
	t.Parallel()
	app, node, receiver := start(t, "--max-event-bytes", "1000")
	operator := testkit.NewReceiver(t)
	node.Subscribe("_pombo", operator.URL, `"event_types":["pombo.outbox.*"]`)
	node.Call("PUT", "/v1/event-types/strict", `{"schema":{"type":"object"}}`)
	app.exec("INSERT INTO pombo_outbox (tenant, type, data, id, ordering_key) VALUES ('acme', 'count', '1', 'taken', 'k')")
	bad := map[string]string{
		`'a, b', 'note', '0', DEFAULT, NULL, NULL`:                                      "tenant: ",
		`'_pombo', 'note', '0', DEFAULT, NULL, NULL`:                                    "is reserved",
		`'acme', 'no good', '0', DEFAULT, NULL, NULL`:                                   `type: "no good"`,
		`'acme', 'strict', '0', DEFAULT, NULL, NULL`:                                    "object",
		`'acme', 'note', to_json(repeat('x', 5000000)), DEFAULT, NULL, NULL`:            "--max-event-bytes",
		`'acme', 'note', (repeat('[', 200) || repeat(']', 200))::json, 'd', NULL, NULL`: "nests too deeply",
		`'acme', 'note', '0', 'taken', NULL, NULL`:                                      "already used",
		`'acme', 'note', '0', '', NULL, NULL`:                                           "id: is required",
		`'acme', 'note', '0', DEFAULT, '{{a},{b}}', NULL`:                               "tags[0]: ",
		`'acme', 'note', '0', DEFAULT, NULL, 'infinity'`:                                `deliver_at: "infinity"`,
		`'acme', 'note', '0', DEFAULT, NULL, now() + '1 year'`:                          "30 days",
	}
	tx := app.begin()
	for values := range bad {
		testkit.Must(tx.Exec(t.Context(), "INSERT INTO pombo_outbox (tenant, type, data, id, tags, deliver_at, ordering_key) VALUES ("+values+", 'k')"))(t)
	}
	testkit.Must(tx.Exec(t.Context(), insertNumbers, "acme", 2, 3))(t)
	if err := tx.Commit(t.Context()); err != nil {
		t.Fatal(err)
	}

	wantBodies(t, receiver, "1", "2", "3")
	app.awaitRows("error IS NULL", 0)
	for _, reason := range bad {
		app.awaitRows("error NOT LIKE 'events[%' AND strpos(error, '"+reason+"') > 0", 1)
	}
	if notice := operator.Await(1)[0].Body; !strings.Contains(notice, outbox.ParkedNotice) {
		t.Errorf("the notice is %s", notice)
	}
	if parked := node.Metrics()["pombo_outbox_parked_rows"]; int(parked) != len(bad) {
		t.Errorf("%v rows count as parked", parked)
	}

	app.exec("UPDATE pombo_outbox SET type = 'good', data = '4', error = NULL WHERE type = 'no good'")
	wantBodies(t, receiver, "1", "2", "3", "4")
}

func TestATenantAtItsQuotaHoldsBackOnlyItsOwnRows(t *testing.T) {
	t.Parallel()
	app, node, receiver := start(t, "--tenant-backlog", "2MB")
	paused := node.Subscribe("full", testkit.NewReceiver(t).URL, `"paused":true`)
	app.insert("full", 1, 5000)
	app.insert("acme", 1, 1)
	wantBodies(t, receiver, "1")
	app.insert("full", 5001, 5010)
	app.insert("acme", 2, 2)
	wantBodies(t, receiver, "1", "2")
	if waiting, lag := app.number("SELECT count(*) FROM pombo_outbox WHERE error IS NULL"), node.Metrics()["pombo_outbox_lag_seconds"]; waiting < 2000 || lag <= 0 {
		t.Errorf("%d rows wait, with a lag of %v", waiting, lag)
	}

	testkit.Must(node.Tenant("full").Resume(t.Context(), paused.ID))(t)
	app.awaitRows("true", 0)
	app.insert("full", 5011, 5011)
	app.awaitRows("true", 0)
	wantNumbers(t, node, "full", 5011)
	if lag := node.Metrics()["pombo_outbox_lag_seconds"]; lag != 0 {
		t.Errorf("an empty outbox has a lag of %v", lag)
	}
}

func TestRightsOnTheTableAreEnoughAndPgBouncerWorks(t *testing.T) {
	t.Parallel()
	owner, receiver := testservers.Postgres(t), testkit.NewReceiver(t)
	testservers.Exec(t, owner, "REVOKE CREATE ON SCHEMA public FROM PUBLIC; CREATE ROLE relay LOGIN")
	node := testkit.Start(t, "--outbox", testservers.PgBouncer(t, strings.Replace(owner, "//pombo@", "//relay@", 1), 1))
	node.Subscribe("acme", receiver.URL, `"ordered":true,"body":"raw"`)
	awaitLog(t, node, "pombo outbox schema prints")

	app := newApplication(t, owner)
	app.insert("acme", 1, 2)
	app.insert("no good", 1, 1)
	app.exec("GRANT SELECT ON pombo_outbox TO relay")
	awaitLog(t, node, "GRANT UPDATE, DELETE ON pombo_outbox")
	node.Call("GET", "/metrics", "").Want(http.StatusOK, "pombo_outbox_up 0")
	app.exec("GRANT UPDATE, DELETE ON pombo_outbox TO relay")
	wantBodies(t, receiver, "1", "2")
	app.awaitRows("error IS NULL", 0)
	node.Call("GET", "/metrics", "").Want(http.StatusOK, "pombo_outbox_up 1", "pombo_outbox_parked_rows 1")
}

func TestEachRowIsOneEventThroughKillsAndOutages(t *testing.T) {
	t.Parallel()
	theirs, ours := testservers.StartPostgres(t), testservers.StartPostgres(t)
	app := newApplication(t, theirs.URL)
	flags := []string{"--outbox", theirs.URL, "--database", ours.URL, "--redis", testservers.Redis(t).URL}
	nodes, last := []*testkit.Service{testkit.StartBinary(t, flags...), testkit.StartBinary(t, flags...)}, 0
	kill := func(i int) func() {
		return func() {
			nodes[i].Process.Kill()
			nodes[i] = testkit.StartBinary(t, flags...)
		}
	}
	for _, fault := range []func(){kill(0), kill(1), kill(0), ours.Restart, theirs.Restart} {
		// A lock keeps rows from being deleted, so the fault comes after a publish and before its delete.
		app.insert("acme", last+1, last+1)
		app.awaitRows("true", 0)
		setUp, blocker := app.begin(), testkit.Must(app.Acquire(t.Context()))(t)
		testkit.Must(setUp.Exec(t.Context(), insertNumbers, "acme", last+2, last+1500))(t)
		locked := make(chan error, 1)
		go func() {
			_, err := blocker.Exec(t.Context(), "BEGIN; LOCK pombo_outbox IN SHARE MODE")
			locked <- err
		}()
		testkit.Eventually(t, "the lock to be next", func() bool {
			return app.number("SELECT count(*) FROM pg_locks WHERE mode = 'ShareLock' AND NOT granted") > 0
		})
		if err := cmp.Or(setUp.Commit(t.Context()), <-locked); err != nil {
			t.Fatal(err)
		}
		testkit.Eventually(t, "a delete to wait", func() bool {
			return app.number("SELECT count(*) FROM pg_locks WHERE mode = 'RowExclusiveLock' AND NOT granted") > 0
		})
		// Ending the delete's session stands for a fault that comes just before it is sent.
		app.exec("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE mode = 'RowExclusiveLock' AND NOT granted")
		fault()
		blocker.Release()
		app.Reset()
		last += 1500
		app.awaitRows("true", 0)
	}
	wantNumbers(t, nodes[0], "acme", last)
}

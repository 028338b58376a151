package app_test

import (
	"net/http"
	"syscall"
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

func TestWhileRedisIsAwayEventsAreAcceptedAndDeliveriesWait(t *testing.T) {
	f, receiver := newFleet(t), testkit.NewReceiver(t)
	node := f.start()
	node.Subscribe("acme", receiver.URL)
	signal := func(s syscall.Signal) func() { return func() { _ = syscall.Kill(f.Pid(), s) } }
	for delivered, outage := range [][2]func(){{f.Kill, f.Restart}, {signal(syscall.SIGSTOP), signal(syscall.SIGCONT)}} {
		outage[0]()
		event := node.Publish("acme", "note", "1")
		node.As("").Call("GET", "/readyz", "").Want(http.StatusOK)
		node.Call("GET", "/metrics", "").Want(http.StatusOK, "pombo_store_up 1", "pombo_queue_up 0")
		testkit.Eventually(t, "the delivery to be overdue", func() bool { return gauge(node, "pombo_oldest_due_delivery_age_seconds") > 2 })
		if got := len(receiver.Requests()); got != delivered {
			t.Errorf("%d requests were made with no queue", got-delivered)
		}
		outage[1]()
		node.AwaitStatus("acme", event, client.Succeeded)
	}
}

func TestANodeThatHasRunBeforeStartsWithoutRedis(t *testing.T) {
	f, receiver := newFleet(t), testkit.NewReceiver(t)
	f.start().App.Close()

	f.Kill()
	node := f.start()
	node.Subscribe("acme", receiver.URL)
	event := node.Publish("acme", "note", "1")
	f.Restart()
	node.AwaitStatus("acme", event, client.Succeeded)
}

func TestWhilePostgreSQLIsAwayANodeRefusesAndLosesNothing(t *testing.T) {
	t.Parallel()
	database, receiver := testservers.StartPostgres(t), testkit.NewReceiver(t)
	node := testkit.Start(t, "--database", database.URL)
	sub := node.Subscribe("acme", receiver.URL, `"paused":true`)
	event := node.Publish("acme", "note", "1")
	holder := node.As(testkit.Decode[client.Token](node.Call("POST", "/v1/tenants/acme/tokens", "").Want(http.StatusCreated)).Token)

	database.Kill()
	wantRetryAfter(t, awaitAnswer(t, node.As(""), "/readyz", http.StatusServiceUnavailable))
	wantRetryAfter(t, node.Call("POST", "/v1/tenants/acme/events", `{"type":"note","data":1}`).Want(http.StatusServiceUnavailable, "the database"))
	for _, caller := range []*testkit.Service{node, holder} {
		caller.Call("GET", "/v1/tenants/acme/events/"+event, "").Want(http.StatusServiceUnavailable)
	}
	node.As("").Call("GET", "/healthz", "").Want(http.StatusOK)
	node.As("").Call("HEAD", "/healthz", "").Want(http.StatusOK)
	node.Call("GET", "/metrics", "").Want(http.StatusOK, "pombo_store_up 0", "pombo_queue_up 1")

	database.Restart()
	awaitAnswer(t, node.As(""), "/readyz", http.StatusOK)
	awaitAnswer(t, holder, "/v1/tenants/acme/events/"+event, http.StatusOK)
	testkit.Must(node.Tenant("acme").Resume(t.Context(), sub.ID))(t)
	node.AwaitStatus("acme", event, client.Succeeded)
	node.AwaitStatus("acme", node.Publish("acme", "note", "1"), client.Succeeded)
}

func TestANodeIsNotReadyWhilePostgreSQLTakesNoWrites(t *testing.T) {
	t.Parallel()
	database := testservers.StartPostgres(t)
	node := testkit.Start(t, "--database", database.URL).As("")
	for _, step := range []struct {
		readOnly string
		status   int
	}{{"on", http.StatusServiceUnavailable}, {"off", http.StatusOK}} {
		testservers.Exec(t, database.URL, "ALTER SYSTEM SET default_transaction_read_only = "+step.readOnly)
		testservers.Exec(t, database.URL, "SELECT pg_reload_conf()")
		awaitAnswer(t, node, "/readyz", step.status)
	}
}

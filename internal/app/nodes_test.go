package app_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/app"
	"github.com/pombo/pombo/internal/datadir"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/subscriptions"
)

// A fleet is a Redis and a PostgreSQL database for nodes to share.
type fleet struct {
	*testservers.RedisServer
	database string
	t        *testing.T
}

func newFleet(t *testing.T) fleet {
	t.Parallel()
	return fleet{testservers.Redis(t), testservers.Database(t), t}
}

func (f fleet) start(flags ...string) *testkit.Service {
	f.t.Helper()
	return testkit.Start(f.t, append([]string{"--redis", f.URL, "--database", f.database}, flags...)...)
}

func (f fleet) wantRefusal(reason string, flags ...string) {
	f.t.Helper()
	flags = append([]string{"--redis", f.URL, "--database", f.database, "--listen", "127.0.0.1:0", "--api-key", testkit.AdminKey}, flags...)
	if !slices.Contains(flags, "--encryption-key") {
		flags = append(flags, "--encryption-key", testkit.EncryptionKey)
	}
	node, err := app.Start(f.t.Context(), testkit.Must(app.ParseSettings(flags...))(f.t), slog.New(slog.DiscardHandler))
	if err == nil {
		node.Close()
	}
	if err == nil || !strings.Contains(err.Error(), reason) {
		f.t.Errorf("a node with %v: got %v, want a refusal that says %q", flags, err, reason)
	}
}

func awaitLog(t *testing.T, node *testkit.Service, text string) {
	t.Helper()
	testkit.Eventually(t, "the log to say "+text, func() bool { return strings.Contains(node.Log(), text) })
}

func awaitAnswer(t *testing.T, node *testkit.Service, path string, status int) (last testkit.Response) {
	t.Helper()
	testkit.Eventually(t, fmt.Sprint(path, " to answer ", status), func() bool {
		last = node.Call("GET", path, "")
		return last.Status == status
	})
	return last
}

func TestANodeThatDoesNotFitRefusesToStart(t *testing.T) {
	f := newFleet(t)
	node := f.start("--partitions", "2")
	f.wantRefusal("an encryption key that this node lacks", "--encryption-key", subscriptions.GenerateEncryptionKey())
	f.wantRefusal("with 2 partitions", "--partitions", "3")
	f.wantRefusal("the same --redis", "--redis", "", "--data-dir", t.TempDir())
	f.wantRefusal("another database", "--database", testservers.Database(t))
	node.Subscribe("acme", testkit.NewReceiver(t).URL)
	node.AwaitStatus("acme", node.Publish("acme", "note", "1"), client.Succeeded)

	testservers.Exec(t, f.database, "UPDATE pombo_meta SET value = '3' WHERE name = 'format'")
	f.wantRefusal("has format version 3 and this pombo reads version 2")
}

func TestASQLiteFileServesOneProcessAtATime(t *testing.T) {
	f := newFleet(t)
	f.database = filepath.Join(t.TempDir(), "pombo.db")
	first := testkit.StartBinary(t, "--redis", f.URL, "--database", f.database)
	event := first.Publish("acme", "note", "1")
	f.wantRefusal("several nodes need PostgreSQL")
	first.Process.Kill()
	f.start().Call("GET", "/v1/tenants/acme/events/"+event, "").Want(http.StatusOK)
}

func TestThePartitionsChangeWhileAllNodesAreStopped(t *testing.T) {
	f, receiver := newFleet(t), testkit.NewReceiver(t)
	api := f.start("--role", "api", "--partitions", "5")
	const tenants = 7
	for i := range tenants {
		api.Subscribe(fmt.Sprint("tenant", i), receiver.URL)
		api.Publish(fmt.Sprint("tenant", i), "note", "1")
	}
	api.Call("GET", "/metrics", "").Want(http.StatusOK, "pombo_partitions_unowned 5")
	api.App.Close()
	node := f.start("--partitions", "2")
	receiver.Await(tenants)
	node.Call("GET", "/metrics", "").Want(http.StatusOK, "pombo_partitions_unowned 0")
}

func TestTheEncryptionKeyRotatesAcrossRollingRestarts(t *testing.T) {
	f, receiver := newFleet(t), testkit.NewReceiver(t)
	oldKey, newKey := testkit.EncryptionKey, subscriptions.GenerateEncryptionKey()
	nodes := []*testkit.Service{f.start(), f.start()}
	made := map[string]client.Subscription{} // by tenant
	restartAll := func(keys string, reseals bool) {
		for i := range nodes {
			nodes[i].App.Close()
			if nodes[i] = f.start("--encryption-key", keys); reseals {
				awaitLog(t, nodes[i], "every secret is encrypted with the first key")
			}
			newcomer := fmt.Sprint("tenant", len(made))
			made[newcomer] = nodes[1-i].Subscribe(newcomer, receiver.URL)
			for tenant, sub := range made {
				for _, node := range nodes {
					node.Call("GET", "/v1/tenants/"+tenant+"/subscriptions/"+sub.ID+"/secret", "").Want(http.StatusOK, sub.Secret)
				}
				nodes[i].AwaitStatus(tenant, nodes[i].Publish(tenant, "note", "1"), client.Succeeded)
			}
		}
	}
	restartAll(oldKey+","+newKey, false)
	f.wantRefusal("add it to --encryption-key", "--encryption-key", newKey)
	restartAll(newKey+","+oldKey, true)
	restartAll(newKey, false)
	f.wantRefusal("add it to --encryption-key", "--encryption-key", oldKey)
}

func TestTheEncryptionKeyRotatesInTheKeysFile(t *testing.T) {
	t.Parallel()
	testservers.Require(t, "redis-server")
	dir := datadir.Dir(t.TempDir())
	start := func(keys string) *testkit.Service {
		if err := dir.SaveKeys(datadir.Keys{Encryption: keys}); err != nil {
			t.Fatal(err)
		}
		return testkit.Start(t, "--data-dir", string(dir), "--encryption-key", "")
	}
	oldKey, newKey := testkit.EncryptionKey, subscriptions.GenerateEncryptionKey()
	node := start(oldKey)
	sub := node.Subscribe("acme", testkit.NewReceiver(t).URL)
	node.App.Close()
	node = start(newKey + "," + oldKey)
	awaitLog(t, node, "every secret is encrypted with the first key")
	node.App.Close()
	start(newKey).Call("GET", "/v1/tenants/acme/subscriptions/"+sub.ID+"/secret", "").Want(http.StatusOK, sub.Secret)
}

func TestRoles(t *testing.T) {
	f, receiver := newFleet(t), testkit.NewReceiver(t)
	api := f.start("--role", "api")
	api.Subscribe("acme", receiver.URL)
	id := api.Publish("acme", "note", "1")
	testkit.Eventually(t, "the delivery to be overdue", func() bool { return gauge(api, "pombo_oldest_due_delivery_age_seconds") > 1 })
	if got := len(receiver.Requests()); got > 0 {
		t.Fatalf("an API node made %d attempts", got)
	}

	worker := f.start("--role", "worker")
	api.AwaitStatus("acme", id, client.Succeeded)
	worker.Call("GET", "/readyz", "").Want(http.StatusOK)
	worker.Call("GET", "/metrics", "").Want(http.StatusOK, `pombo_attempts_total{outcome="succeeded"} 1`)
	worker.Call("POST", "/v1/tenants/acme/events", `{"type":"note","data":1}`).Want(http.StatusNotFound)
}

func TestASubscriptionHoldsAtOnceOnAnotherNode(t *testing.T) {
	f, receiver := newFleet(t), testkit.NewReceiver(t)
	one, other := f.start(), f.start()
	const rounds = 20
	for range rounds {
		sub := one.Subscribe("acme", receiver.URL)
		other.AwaitStatus("acme", other.Publish("acme", "note", "1"), client.Succeeded)
		one.Call("DELETE", "/v1/tenants/acme/subscriptions/"+sub.ID, "").Want(http.StatusNoContent)
		other.Call("POST", "/v1/tenants/acme/events", `{"type":"note","data":1}`).Want(http.StatusAccepted, `"deliveries":0`)
	}
	if got := len(receiver.Requests()); got != rounds {
		t.Errorf("got %d requests, want %d", got, rounds)
	}
}

// stopOwner stops the node that has been making attempts, and returns the others.
func stopOwner(t *testing.T, nodes []*testkit.Service) []*testkit.Service {
	t.Helper()
	var owner int
	testkit.Eventually(t, "a node to make an attempt", func() bool {
		owner = slices.IndexFunc(nodes, func(node *testkit.Service) bool { return strings.Contains(node.Log(), `"msg":"attempt"`) })
		return owner >= 0
	})
	nodes[owner].App.Close()
	return slices.Delete(nodes, owner, owner+1)
}

func TestMaxInFlightHoldsAcrossNodes(t *testing.T) {
	f, receiver := newFleet(t), testkit.NewReceiver(t)
	nodes := []*testkit.Service{f.start(), f.start(), f.start()}
	const window = 3
	var inFlight, timesFull atomic.Int32
	receiver.Handle(func(http.ResponseWriter, testkit.Request) {
		defer inFlight.Add(-1)
		if now := inFlight.Add(1); now > window {
			t.Errorf("%d requests at once", now)
		} else if now == window {
			timesFull.Add(1)
		}
		time.Sleep(50 * time.Millisecond)
	})
	nodes[0].Subscribe("acme", receiver.URL, fmt.Sprint(`"max_in_flight":`, window))
	for {
		before := timesFull.Load()
		testkit.Eventually(t, "the window to be full many times", func() bool {
			for _, node := range nodes {
				node.Publish("acme", "note", "1")
				node.Publish("acme", "note", "1")
			}
			return timesFull.Load() > before+20
		})
		if len(nodes) == 1 {
			return
		}
		nodes = stopOwner(t, nodes)
	}
}

func TestRateLimitHoldsAcrossNodes(t *testing.T) {
	f, receiver := newFleet(t), testkit.NewReceiver(t)
	nodes := []*testkit.Service{f.start(), f.start(), f.start()}
	const rate, events = 20, 60
	nodes[0].Subscribe("acme", receiver.URL, fmt.Sprint(`"rate_limit":`, rate))
	started := time.Now()
	for i := range events {
		nodes[i%len(nodes)].Publish("acme", "note", "1")
	}
	stopOwner(t, nodes) // the next one must not begin with a burst of its own
	for i, request := range receiver.Await(events) {
		if elapsed := request.At.Sub(started); float64(i) > rate*(1+elapsed.Seconds()) {
			t.Fatalf("%d requests within %v", i+1, elapsed)
		}
	}
}

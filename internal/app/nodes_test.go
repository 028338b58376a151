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

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/app"
	"github.com/pombo/pombo/internal/cli"
	"github.com/pombo/pombo/internal/datadir"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/subscriptions"
)

// A fleet is a Redis for nodes to share.
type fleet struct {
	*testservers.RedisServer
	client *redis.Client
	t      *testing.T
}

func newFleet(t *testing.T, redisArgs ...string) fleet {
	t.Parallel()
	server := testservers.Redis(t, redisArgs...)
	f := fleet{server, redis.NewClient(&redis.Options{Addr: server.Addr}), t}
	t.Cleanup(func() { f.client.Close() })
	return f
}

func (f fleet) start(flags ...string) *testkit.Service {
	f.t.Helper()
	return testkit.Start(f.t, append(flags, "--redis", f.URL)...)
}

func (f fleet) wantRefusal(reason string, flags ...string) {
	f.t.Helper()
	flags = append(flags, "--redis", f.URL, "--listen", "127.0.0.1:0", "--api-key", testkit.AdminKey)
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

func newArchive(t *testing.T) string { return filepath.Join(t.TempDir(), "archive.db") }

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
	f, archive := newFleet(t), newArchive(t)
	f.start("--partitions", "2")
	f.wantRefusal("an encryption key that this node lacks", "--encryption-key", subscriptions.GenerateEncryptionKey(), "--archive", newArchive(t))
	f.wantRefusal("has 2 partitions, not 3", "--partitions", "3", "--archive", newArchive(t))

	f.start("--archive", archive) // neither refusal has tied the store to its archive
	f.wantRefusal("in another archive", "--archive", newArchive(t))
	f.wantRefusal("give that one as --archive")
	f.wantRefusal("give that one as --archive", "--archive", "none")

	f.client.HSet(t.Context(), "pombo:meta", "format", 2)
	f.wantRefusal("has format version 2 and this pombo reads version 1", "--archive", archive)
}

func TestAStoreTakesNoArchiveThatHoldsAnothersHistory(t *testing.T) {
	f, archive := newFleet(t), newArchive(t)
	owner := testkit.Start(t, "--archive", archive, "--archive-after", "0s")
	owner.Publish("acme", "note", "1")
	testkit.Eventually(t, "the event to move", func() bool { return gauge(owner, "pombo_archive_events") == 1 })

	f.wantRefusal("holds the history of another store", "--archive", archive)
	f.start("--archive", newArchive(t))
}

func TestOnlyAnImportThatBeginsTiesTheStoreToAnArchive(t *testing.T) {
	f, file, archive := newFleet(t), filepath.Join(t.TempDir(), "pombo.backup"), newArchive(t)
	pombo := func(want string, args ...string) {
		t.Helper()
		var said strings.Builder
		cli.Run(t.Context(), append(args, "--redis", f.URL, "--encryption-key", testkit.EncryptionKey), nil, &said, &said)
		if !strings.Contains(said.String(), want) {
			t.Fatalf("pombo %s: got %q, want %q", args[0], &said, want)
		}
	}
	live := f.start()
	live.Publish("acme", "note", "1")
	pombo("Exported", "export", file)
	pombo("not empty", "import", file, "--archive", newArchive(t))
	f.start().App.Close() // it still needs no archive
	live.App.Close()

	f.client.FlushAll(t.Context())
	pombo("Imported", "import", file, "--archive", archive)
	f.wantRefusal("give that one as --archive")
	f.start("--archive", archive).Call("GET", "/v1/tenants/acme/events", "").Want(http.StatusOK, "note")
}

func TestARunningNodeWithNoArchiveGivesNoHalfAnswers(t *testing.T) {
	f := newFleet(t)
	old := f.start()
	old.Publish("acme", "note", "1", `"id":"first"`)
	current := f.start("--archive", newArchive(t), "--archive-after", "1s")
	testkit.Eventually(t, "the event to move", func() bool { return gauge(current, "pombo_archive_events") == 1 })

	const remedy = "restart it with the same --archive"
	awaitAnswer(t, old, "/readyz", http.StatusServiceUnavailable).Want(http.StatusServiceUnavailable, remedy)
	for _, path := range []string{"events", "events/first", "deliveries", "feed"} {
		old.Call("GET", "/v1/tenants/acme/"+path, "").Want(http.StatusServiceUnavailable, remedy)
	}
	const repeat = `{"id":"first","type":"note","data":1}`
	old.Call("POST", "/v1/tenants/acme/events", repeat).Want(http.StatusServiceUnavailable, remedy)
	current.Call("POST", "/v1/tenants/acme/events", repeat).Want(http.StatusOK)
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
	testkit.Eventually(t, "a full window, and attempts by more than one node", func() bool {
		working := 0
		for _, node := range nodes {
			node.Publish("acme", "note", "1")
			working += min(1, strings.Count(node.Log(), `"msg":"attempt"`))
		}
		return working > 1 && timesFull.Load() > 20
	})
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
	for i, request := range receiver.Await(events) {
		if elapsed := request.At.Sub(started); float64(i) > rate*(1+elapsed.Seconds()) {
			t.Fatalf("%d requests within %v", i+1, elapsed)
		}
	}
}

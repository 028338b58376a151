package app_test

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

// publishNoise offers an event that does not compress.
func publishNoise(node *testkit.Service, tenant string) testkit.Response {
	noise := make([]byte, 48<<10)
	rand.Read(noise)
	return node.Call("POST", "/v1/tenants/"+tenant+"/events", `{"type":"noise","data":"`+base64.StdEncoding.EncodeToString(noise)+`"}`)
}

// fill publishes until it is refused.
func fill(node *testkit.Service, tenant string) (accepted int, refusal testkit.Response) {
	for ; ; accepted++ {
		if refusal = publishNoise(node, tenant); refusal.Status != http.StatusAccepted {
			return accepted, refusal
		}
	}
}

func wantRetryAfter(t *testing.T, refusal testkit.Response) {
	t.Helper()
	if refusal.Header.Get("Retry-After") == "" {
		t.Errorf("the %d has no Retry-After", refusal.Status)
	}
}

// onBothDatabases gives a test a node of its own on each.
func onBothDatabases(t *testing.T, test func(*testing.T, *testkit.Service), flags ...string) {
	t.Parallel()
	testservers.OnBothDatabases(t, func(t *testing.T, location string) {
		t.Parallel()
		test(t, testkit.Start(t, append([]string{"--database", location}, flags...)...))
	})
}

func TestAFullDatabaseWarnsRefusesAndRecovers(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, node *testkit.Service) {
		operator, receiver, other := testkit.NewReceiver(t), testkit.NewReceiver(t), testkit.NewReceiver(t)
		node.Subscribe("_pombo", operator.URL, `"event_types":["pombo.storage.*"]`)
		paused, otherPaused := node.Subscribe("acme", receiver.URL, `"paused":true`), node.Subscribe("other", other.URL, `"paused":true`)
		waiting := node.Publish("other", "note", "1", `"id":"waiting"`)

		accepted, used := 0, func() float64 {
			return gauge(node, "pombo_database_used_bytes") / gauge(node, "pombo_database_limit_bytes")
		}
		testkit.Eventually(t, "the notice", func() bool {
			for ; used() < 0.73; accepted++ {
				publishNoise(node, "acme").Want(http.StatusAccepted)
			}
			return len(operator.Requests()) > 0
		})
		if notice := operator.Requests()[0].Body; !strings.Contains(notice, `"type":"pombo.storage.low"`) || !strings.Contains(notice, `"limit_bytes":16777216`) {
			t.Errorf("the notice is %s", notice)
		}

		more, refusal := fill(node, "acme")
		wantRetryAfter(t, refusal.Want(http.StatusServiceUnavailable, "is full"))
		if share := used(); share < 0.75 || share > 0.85 {
			t.Errorf("the largest tenant was refused with %.2f of the space used, want about 0.8", share)
		}
		node.Subscribe("small", other.URL, `"paused":true`)
		_, refusal = fill(node, "small")
		refusal.Want(http.StatusServiceUnavailable, "is full")
		if share := used(); share < 0.85 || share > 0.95 {
			t.Errorf("refused with %.2f of the space used, want about 0.9", share)
		}
		node.Call("GET", "/readyz", "").Want(http.StatusOK)
		node.Call("GET", "/v1/tenants/acme/events?limit=1", "").Want(http.StatusOK, "noise")
		node.Call("POST", "/v1/tenants/other/events", `{"id":"waiting","type":"note","data":1}`).Want(http.StatusOK)
		testkit.Must(node.Tenant("other").Resume(t.Context(), otherPaused.ID))(t)
		if got := other.Await(1)[0].EventID; got != waiting {
			t.Errorf("got the event %s, want %s", got, waiting)
		}

		testkit.Must(node.Tenant("acme").Resume(t.Context(), paused.ID))(t)
		receiver.Await(accepted + more)
		testkit.Eventually(t, "room", func() bool { return used() < 0.6 })
		publishNoise(node, "acme").Want(http.StatusAccepted)
	}, "--max-database-size", "16MiB", "--tenant-backlog", "1GiB", "--retention", "1s")
}

// A lowered limit can leave the database past what pombo would let it reach.
func TestDeliveriesReplaysAndCleanUpGoOnPastTheLimit(t *testing.T) {
	t.Parallel()
	testservers.OnBothDatabases(t, func(t *testing.T, location string) {
		t.Parallel()
		receiver, flags := testkit.NewReceiver(t), []string{"--database", location, "--data-dir", t.TempDir(), "--tenant-backlog", "1GiB"}
		node := testkit.Start(t, flags...)
		node.Publish("acme", "missed", "1")
		sub := node.Subscribe("acme", receiver.URL, `"paused":true`)
		const events = 100
		for range events {
			publishNoise(node, "acme").Want(http.StatusAccepted)
		}
		node.App.Close()

		flags = append(flags, "--max-database-size", "2MiB")
		node = testkit.Start(t, flags...)
		node.Call("POST", "/v1/tenants/acme/subscriptions/"+sub.ID+"/resume", `{"replay_since":"2020-01-01T00:00:00Z"}`).Want(http.StatusOK)
		receiver.Await(events + 1)
		wantRetryAfter(t, publishNoise(node, "acme").Want(http.StatusServiceUnavailable))
		node.App.Close()

		node = testkit.Start(t, append(flags, "--retention", "1s")...)
		testkit.Eventually(t, "room", func() bool { return publishNoise(node, "acme").Status == http.StatusAccepted })
	})
}

func TestOneTenantMeetsItsQuotaAndTheOthersGoOn(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, node *testkit.Service) {
		receiver := testkit.NewReceiver(t)
		paused := node.Subscribe("acme", receiver.URL, `"paused":true`)
		node.Subscribe("other", receiver.URL)

		accepted, refusal := fill(node, "acme")
		wantRetryAfter(t, refusal.Want(http.StatusTooManyRequests, "tenant acme", "--tenant-backlog"))
		if quarter := 8 << 20 / (64 << 10); accepted > quarter || accepted < quarter*9/10 {
			t.Errorf("%d events were accepted, want about %d", accepted, quarter)
		}
		node.AwaitStatus("other", node.Publish("other", "note", "1"), client.Succeeded)

		testkit.Must(node.Tenant("acme").Resume(t.Context(), paused.ID))(t)
		node.AwaitIdle("acme")
		publishNoise(node, "acme").Want(http.StatusAccepted)
	}, "--max-database-size", "32MiB")
}

func TestRetentionRemovesEveryTraceButNothingPending(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, node *testkit.Service) {
		node.Subscribe("acme", testkit.NewReceiver(t, 500, 200).URL, `"ordered":true`)
		node.Subscribe("acme", testkit.NewReceiver(t, 400).URL, `"event_types":["type1"]`)
		node.Subscribe("slow", testkit.NewReceiver(t, 500).URL, `"retry_schedule":["1h"]`)
		pending := node.Publish("slow", "note", "1")
		for i := range 12 {
			node.Publish("acme", fmt.Sprint("type", i%3), "1", fmt.Sprintf(`"id":"event%d","ordering_key":"%d"`, i, i%2))
			node.Publish("unheard", "note", "1")
		}

		// Each of these is left with the one row of the pending delivery.
		for _, rows := range []string{"pombo_event_log", "pombo_delivery_log", "pombo_tenants WHERE stored <> 0 OR backlog <> 0"} {
			testkit.Eventually(t, "every other trace to leave "+rows, func() bool { return testkit.Count(t, node.App.Stores.DB, rows) == 1 })
		}
		node.Call("GET", "/v1/tenants/acme/events/event1", "").Want(http.StatusNotFound)
		node.Call("GET", "/v1/tenants/slow/events/"+pending, "").Want(http.StatusOK)
	}, "--retention", "2s", "--retry-schedule", "1s")
}

func TestEventsRefusedAtAQuotaTakeNoRoomFromOtherTenants(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, node *testkit.Service) {
		for range 10 {
			node.Subscribe("acme", "http://127.0.0.1:1", `"paused":true`)
		}
		node.Publish("acme", "note", "1")

		batch := `{"events":[` + strings.Repeat(`{"type":"note","data":1},`, 999) + `{"type":"note","data":1}]}`
		for range 10 {
			node.Call("POST", "/v1/tenants/acme/events/batch", batch).Want(http.StatusTooManyRequests)
			node.Publish("other", "note", "1")
		}
	}, "--max-database-size", "8MiB", "--tenant-backlog", "1KiB")
}

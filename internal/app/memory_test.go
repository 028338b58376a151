package app_test

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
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

func TestAFullRedisWarnsRefusesAndRecovers(t *testing.T) {
	f := newFleet(t, "--maxmemory", "32mb")
	node := f.start("--archive", newArchive(t), "--tenant-backlog", "1GiB")
	operator, receiver, other := testkit.NewReceiver(t), testkit.NewReceiver(t), testkit.NewReceiver(t)
	node.Subscribe("_pombo", operator.URL)
	paused, otherPaused := node.Subscribe("acme", receiver.URL, `"paused":true`), node.Subscribe("other", other.URL, `"paused":true`)
	waiting := node.Publish("other", "note", "1", `"id":"waiting"`)

	accepted, used := 0, func() float64 {
		return gauge(node, "pombo_redis_memory_used_bytes") / gauge(node, "pombo_redis_memory_limit_bytes")
	}
	testkit.Eventually(t, "the notice", func() bool {
		for ; used() < 0.73; accepted++ {
			publishNoise(node, "acme").Want(http.StatusAccepted)
		}
		return len(operator.Requests()) > 0
	})
	if notice := operator.Requests()[0].Body; !strings.Contains(notice, `"type":"pombo.storage.low"`) || !strings.Contains(notice, `"reason":"memory"`) {
		t.Errorf("the notice is %s", notice)
	}

	more, refusal := fill(node, "acme")
	wantRetryAfter(t, refusal.Want(http.StatusServiceUnavailable, "the store is full"))
	if share := used(); share < 0.75 || share > 0.9 {
		t.Errorf("refused with %.2f of the memory used, want about 0.8", share)
	}
	node.Call("GET", "/readyz", "").Want(http.StatusOK)
	node.Call("GET", "/v1/tenants/acme/events?limit=1", "").Want(http.StatusOK, "noise")
	node.Call("POST", "/v1/tenants/other/events", `{"id":"waiting","type":"note","data":1}`).Want(http.StatusOK)
	testkit.Must(node.Tenant("other").Resume(t.Context(), otherPaused.ID))(t)
	node.AwaitStatus("other", waiting, client.Succeeded)

	testkit.Must(node.Tenant("acme").Resume(t.Context(), paused.ID))(t)
	receiver.Await(accepted + more)
	testkit.Eventually(t, "room", func() bool { return used() < 0.6 })
	publishNoise(node, "acme").Want(http.StatusAccepted)
}

func TestAResumeWithAReplayGoesOnInAFullRedis(t *testing.T) {
	f, receiver := newFleet(t), testkit.NewReceiver(t)
	node := f.start("--archive", newArchive(t), "--archive-after", "1s")
	node.Publish("acme", "missed", "1")
	sub := node.Subscribe("acme", receiver.URL, `"paused":true`)
	node.Publish("acme", "waiting", "1")
	testkit.Eventually(t, "the move", func() bool {
		return gauge(node, "pombo_archive_events") == 1 && gauge(node, "pombo_redis_finished_events") == 0
	})
	f.client.SetRange(t.Context(), "ballast", 60<<20, "x")
	store := node.App.Stores.Store
	testkit.Eventually(t, "the ballast to show", func() bool { return store.Fullest().Used > 60<<20 })
	f.client.ConfigSet(t.Context(), "maxmemory", fmt.Sprint(store.Fullest().Used*100/88))
	testkit.Eventually(t, "a full store", store.PartitionOf("acme").IsFull)

	node.Call("POST", "/v1/tenants/acme/subscriptions/"+sub.ID+"/resume", `{"replay_since":"2020-01-01T00:00:00Z"}`).Want(http.StatusOK)
	receiver.Await(2)
}

// Someone else's keys, or a lowered limit, can take Redis past what pombo would let it reach.
func TestDeliveriesAndCleanUpGoOnPastRedisLimit(t *testing.T) {
	f, receiver := newFleet(t), testkit.NewReceiver(t)
	api := f.start("--role", "api")
	sub := api.Subscribe("acme", receiver.URL, `"paused":true`)
	const events = 200
	for range events {
		publishNoise(api, "acme").Want(http.StatusAccepted)
	}
	f.client.ConfigSet(t.Context(), "maxmemory", "10mb")
	wantRetryAfter(t, publishNoise(api, "acme").Want(http.StatusServiceUnavailable))

	f.start("--role", "worker", "--retention", "5s")
	testkit.Must(api.Tenant("acme").Resume(t.Context(), sub.ID))(t)
	receiver.Await(events)
	testkit.Eventually(t, "room", func() bool { return publishNoise(api, "acme").Status == http.StatusAccepted })
}

func TestOneTenantMeetsItsQuotaAndTheOthersGoOn(t *testing.T) {
	f, receiver := newFleet(t, "--maxmemory", "32mb"), testkit.NewReceiver(t)
	node := f.start()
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
}

func TestRetentionRemovesEveryTraceButNothingPending(t *testing.T) {
	for name, flags := range map[string][]string{"Redis alone": nil, "with an archive": {"--archive", newArchive(t), "--archive-after", "1s"}} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			node := f.start(append(flags, "--retention", "2s", "--retry-schedule", "1s")...)
			node.Subscribe("acme", testkit.NewReceiver(t, 500, 200).URL, `"ordered":true`)
			node.Subscribe("acme", testkit.NewReceiver(t, 400).URL, `"event_types":["type1"]`)
			node.Subscribe("slow", testkit.NewReceiver(t, 500).URL, `"retry_schedule":["1h"]`)
			pending := node.Publish("slow", "note", "1")
			for i := range 12 {
				node.Publish("acme", fmt.Sprint("type", i%3), "1", fmt.Sprintf(`"id":"event%d","ordering_key":"%d"`, i, i%2))
				node.Publish("unheard", "note", "1")
			}

			var left []string
			defer func() { t.Log("left:", left) }()
			testkit.Eventually(t, "every trace to go", func() bool {
				left = slices.DeleteFunc(f.client.Keys(t.Context(), "pombo:{pombo-0}:*").Val(), func(key string) bool {
					name := strings.TrimPrefix(key, "pombo:{pombo-0}:")
					return slices.Contains(lastingKeys, name) || strings.HasPrefix(name, "slow/") || f.client.PTTL(t.Context(), key).Val() != -1
				})
				return len(left) == 0 && gauge(node, "pombo_archive_events") == 0
			})
			node.Call("GET", "/v1/tenants/acme/events/event1", "").Want(http.StatusNotFound)
			node.Call("GET", "/v1/tenants/slow/events/"+pending, "").Want(http.StatusOK)
			if unfinished := f.client.HLen(t.Context(), "pombo:{pombo-0}:unfinished").Val(); unfinished != 1 {
				t.Errorf("%d events are unfinished, want 1", unfinished)
			}
		})
	}
}

// What tenants and subscriptions keep, and what the pending delivery has outside its tenant.
var lastingKeys = []string{"clock", "tenants", "tenant-list", "lanes", "acme/subscriptions", "reports", "wakes", "unfinished"}

func TestEventsRefusedAtAQuotaTakeNoRoomFromOtherTenants(t *testing.T) {
	node := newFleet(t, "--maxmemory", "32mb").start("--tenant-backlog", "1KiB")
	for range 10 {
		node.Subscribe("acme", "http://127.0.0.1:1", `"paused":true`)
	}
	node.Publish("acme", "note", "1")

	batch := `{"events":[` + strings.Repeat(`{"type":"note","data":1},`, 999) + `{"type":"note","data":1}]}`
	for range 10 {
		node.Call("POST", "/v1/tenants/acme/events/batch", batch).Want(http.StatusTooManyRequests)
		node.Publish("other", "note", "1")
	}
}

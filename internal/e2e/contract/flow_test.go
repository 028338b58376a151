package contract

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

func TestOrderedSubscriptions(t *testing.T) {
	service := start(t, "--retry-schedule", "10ms", "--breaker-threshold", "1000")
	service.run("each key keeps its order through retries and a pause", func(t *testing.T, a *tenant) {
		a.endpoint.Handle(func(w http.ResponseWriter, r testkit.Request) {
			if r.Header.Get("X-Attempt") == "1" && strings.HasSuffix(r.EventID, "3") {
				w.WriteHeader(http.StatusBadGateway)
			}
		})
		a.subscribe(`"ordered":true`)
		var events []string
		for i := range 200 {
			key := []string{"", "a", "b c", "ключ\n", "a "}[i%7%5]
			events = append(events, fmt.Sprintf(`{"type":"a","data":1,"id":"%d-%03d","ordering_key":%q}`, i%7%5, i, key))
		}
		a.call("POST", "/events/batch", batchOf(events...)).Want(202)
		a.manage("POST", "/pause", "").Want(200)
		a.manage("POST", "/resume", "").Want(200)
		a.awaitIdle()
		byKey := a.received()
		slices.SortStableFunc(byKey, func(a, b string) int { return int(a[0]) - int(b[0]) })
		same(t, "the requests, by key", byKey, slices.Sorted(slices.Values(byKey)))
		same(t, "the number of requests", len(byKey), 220)
	})
	service.run("a retry holds back its own key only", func(t *testing.T, a *tenant) {
		stuck := a.waitingRetry(`"ordered":true`)
		behind, other := a.publish(), a.publish(`"ordering_key":"other"`)
		a.await(other, client.Succeeded)
		same(t, "the one behind", summaryOf(a.await(behind, client.Pending)), "pending after 0 ordering")
		a.call("POST", "/deliveries/"+stuck.ID+"/cancel", "").Want(200)
		a.await(behind, client.Succeeded)
	})
	service.run("a scheduled event takes its place when it is due", func(t *testing.T, a *tenant) {
		a.subscribe(`"ordered":true`)
		a.publish(`"deliver_at":` + quoted(time.Now().Add(time.Hour)))
		a.await(a.publish(), client.Succeeded)
	})
	service.run("resume replays ahead of new events", func(t *testing.T, a *tenant) {
		want := a.publishMany(450)
		a.subscribe(`"ordered":true`, `"paused":true`)
		want = append(want, a.publish())
		a.manage("POST", "/resume", `{"replay_since":`+longAgo+`}`).Want(200, `"replay_id":"rpl_`)
		want = append(want, a.publish())
		a.endpoint.Await(len(want))
		same(t, "the order", a.received(), want)
	})
}

func TestMaxInFlightBoundsRequestsAndConnections(t *testing.T) {
	acme := start(t, "--timeout", "60s")
	var mutex sync.Mutex
	var now, most int
	full, connections := make(chan struct{}), map[string]bool{}
	isFull := sync.OnceFunc(func() { close(full) })
	acme.endpoint.Handle(func(_ http.ResponseWriter, r testkit.Request) {
		mutex.Lock()
		now++
		most, connections[r.RemoteAddr] = max(most, now), true
		if now == 8 {
			isFull()
		}
		mutex.Unlock()
		if len(acme.endpoint.Requests()) > 50 { // by when the window has grown
			<-full
		}
		mutex.Lock()
		now--
		mutex.Unlock()
	})
	acme.subscribe(`"max_in_flight":8`)
	acme.publishMany(200)
	acme.awaitIdle()
	mutex.Lock()
	defer mutex.Unlock()
	if most != 8 || len(connections) > 24 {
		t.Fatalf("got %d requests at once and %d connections, want 8 and about 8", most, len(connections))
	}
}

func TestARateLimitSpacesAttemptsAndUsesNone(t *testing.T) {
	acme := start(t)
	acme.subscribe(`"rate_limit":20`)
	began := time.Now()
	acme.publishMany(40)
	for i, request := range acme.endpoint.Await(40) {
		between(t, fmt.Sprint("request ", i), request.At, began.Add(time.Duration(i-19)*time.Second/20), time.Now())
		same(t, "its attempt", request.Header.Get("X-Attempt"), "1")
	}
	acme.manage("PATCH", "", `{"rate_limit":0.001}`).Want(200)
	waiting := acme.awaitReason(acme.publishMany(2)[1], "rate_limited")
	acme.manage("PATCH", "", `{"rate_limit":null}`).Want(200)
	acme.await(waiting.EventID, client.Succeeded)
}

func TestDeliverAt(t *testing.T) {
	acme := start(t)
	acme.subscribe()
	distant := time.Now().Add(30*24*time.Hour - time.Minute).UTC().Truncate(time.Millisecond)
	waiting := acme.awaitReason(acme.publish(`"deliver_at":`+quoted(distant)), "scheduled")
	same(t, "next_attempt_at", waiting.NextAttemptAt, distant)

	past := acme.publish(`"deliver_at":` + longAgo)
	due := time.Now().Add(300 * time.Millisecond)
	soon := acme.publish(`"deliver_at":` + quoted(due))
	between(t, "the attempt", acme.await(soon, client.Succeeded).Attempts[0].StartedAt, due, time.Now())
	acme.await(past, client.Succeeded)
	same(t, "the feed", idsIn(acme.call("GET", "/feed", "")), []string{past, soon})

	acme.call("POST", "/deliveries/"+waiting.ID+"/replay", "").Want(202)
	acme.await(waiting.EventID, client.Succeeded)
}

func TestAHangingEndpointHoldsUpNobodyElse(t *testing.T) {
	acme := start(t, "--timeout", "60s")
	acme.stall()
	acme.subscribe(`"event_types":["invoice.*"]`)
	acme.publishMany(1000)
	acme.endpoint.Await(1)

	acme.pombo.Subscribe("acme", testkit.NewReceiver(t).URL, `"event_types":["user.*"]`)
	acme.await(acme.pombo.Publish("acme", "user.created", "1"), client.Succeeded)
	other := acme.neighbour("other")
	other.subscribe()
	other.await(other.publish(), client.Succeeded)
	same(t, "the hanging endpoint's backlog", acme.subscription().Health.Pending, 1000)
}

func TestAPausedTenantMeetsItsQuotaAlone(t *testing.T) {
	acme := start(t, "--tenant-backlog", "50KiB")
	acme.subscribe(`"paused":true`)
	acme.publish(`"id":"first"`)
	acme.publishMany(100)
	refusal := acme.call("POST", "/events", `{"type":"a","data":1}`).Want(429, "quota", "--tenant-backlog")
	same(t, "Retry-After", refusal.Header.Get("Retry-After"), "30")
	acme.call("POST", "/events", `{"id":"first","type":"invoice.paid","data":{"amount":1}}`).Want(200)

	other := acme.neighbour("other")
	other.subscribe()
	other.await(other.publish(), client.Succeeded)
	acme.manage("POST", "/resume", "").Want(200)
	acme.awaitIdle()
	acme.call("GET", "", "").Want(200, `"backlog_bytes":0`, `"events_accepted":101`)
	acme.publish()
}

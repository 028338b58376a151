package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

func tierSingleReplay(t *testing.T, kind tierKind) {
	n, receiver := kind.start(t), testkit.NewReceiver(t, 400, 200)
	subscription := n.Subscribe("acme", receiver.URL)
	id := n.Publish("acme", "a", tierData)
	delivery := n.AwaitStatus("acme", id, "failed")
	for attempts := 2; attempts <= 3; attempts++ {
		n.settle()
		testkit.Must(n.acme.ReplayDelivery(t.Context(), delivery.ID))(t)
		n.AwaitDelivery("acme", id, func(d client.Delivery) bool { return d.Status == "succeeded" && len(d.Attempts) == attempts })
		n.same("failed deliveries", len(n.deliveries(client.DeliveryFilter{Status: "failed"})), 0)
		requests := receiver.Requests()
		n.same("the replay", requests[attempts-1].Body+requests[attempts-1].Header.Get("X-Attempt"), fmt.Sprint(requests[0].Body, attempts))
	}

	n.settle()
	n.Call("POST", "/v1/tenants/acme/deliveries/"+delivery.ID+"/cancel", "").Want(http.StatusConflict)
	n.Call("DELETE", "/v1/tenants/acme/subscriptions/"+subscription.ID, "").Want(http.StatusNoContent)
	n.Call("POST", "/v1/tenants/acme/deliveries/"+delivery.ID+"/replay", "").Want(http.StatusConflict, "deleted")
	n.same("deliveries", n.deliveryLines(client.DeliveryFilter{}), []string{id + " " + subscription.ID + " succeeded"})
}

// replayAll replays a subscription's whole history, and returns how many deliveries that queued.
func (n *tierNode) replayAll(subscriptionID string, includeSucceeded bool) int {
	n.t.Helper()
	replay := testkit.Must(n.acme.StartReplay(n.t.Context(), subscriptionID, client.ReplayRange{Since: time.Unix(1, 0), IncludeSucceeded: includeSucceeded}))(n.t)
	testkit.Eventually(n.t, "the replay", func() bool {
		replay = testkit.Must(n.acme.Replay(n.t.Context(), replay.ID))(n.t)
		return replay.Status == client.ReplayCompleted
	})
	n.AwaitIdle("acme")
	return replay.Queued
}

func tierEventIDs(requests []testkit.Request) (ids []string) {
	for _, request := range requests {
		ids = append(ids, request.EventID)
	}
	return ids
}

func tierRangeReplay(t *testing.T, kind tierKind) {
	n, receiver := kind.start(t), testkit.NewReceiver(t, 400)
	missed := n.publishMany(50)
	n.Subscribe("acme", receiver.URL, `"id":"orders"`, `"max_in_flight":8`)
	failed := n.publishMany(200)
	n.AwaitIdle("acme")
	receiver.Answer(200)
	succeeded := n.publishMany(10)
	n.AwaitIdle("acme")
	n.settle()

	n.same("queued", n.replayAll("orders", false), 250)
	n.same("replayed", slices.Sorted(slices.Values(tierEventIDs(receiver.Requests()[210:]))), slices.Concat(missed, failed))
	n.same("queued again", n.replayAll("orders", false), 0)
	n.settle()
	n.same("succeeded", len(n.deliveries(client.DeliveryFilter{Status: "succeeded"})), 260)
	n.same("failed", len(n.deliveries(client.DeliveryFilter{Status: "failed"})), 0)

	late := testkit.NewReceiver(t)
	n.Subscribe("acme", late.URL, `"id":"late"`, `"ordered":true`, `"filter":"data < 2"`)
	n.same("queued for a new subscription", n.replayAll("late", true), 6)
	n.same("in order", tierEventIDs(late.Requests()), slices.Concat(missed[:2], failed[:2], succeeded[:2]))
}

func tierRaces(t *testing.T, kind tierKind) {
	n, receiver := kind.start(t), testkit.NewReceiver(t)
	n.Subscribe("acme", receiver.URL, `"id":"orders"`)
	n.keepMoving()
	for i := range 25 {
		id := n.Publish("acme", "a", `"private"`, fmt.Sprintf(`"id":"order-%d"`, i))
		delivery := n.AwaitStatus("acme", id, "succeeded")
		testkit.Must(n.acme.ReplayDelivery(t.Context(), delivery.ID))(t)
		n.AwaitDelivery("acme", id, func(d client.Delivery) bool { return d.Status == "succeeded" && d.AttemptCount == 2 })
		n.Call("POST", "/v1/tenants/acme/events", `{"type":"a","data":"private","id":"`+id+`"}`).Want(http.StatusOK)
		if i%2 == 0 {
			n.Call("DELETE", "/v1/tenants/acme/events/"+id, "").Want(http.StatusNoContent)
			n.Call("GET", "/v1/tenants/acme/events/"+id, "").Want(http.StatusOK, `"data":null`)
		}
	}
	n.same("queued", n.replayAll("orders", true), 12)
	n.settle()
	n.same("requests", len(receiver.Requests()), 62)
	for i, d := range n.deliveries(client.DeliveryFilter{}) {
		event := testkit.Must(n.acme.Event(t.Context(), d.EventID))(t)
		n.same(d.EventID, fmt.Sprint(d.Status, d.AttemptCount, event.Erased), fmt.Sprint("succeeded", 2+i%2, i%2 == 0))
	}
}

func tierIdempotency(t *testing.T, kind tierKind) {
	n, receiver := kind.start(t), testkit.NewReceiver(t)
	n.Subscribe("acme", receiver.URL)
	const path = "/v1/tenants/acme/events"
	first := n.Call("POST", path, `{"id":"order-1","type":"a","data":{"n":1}}`).Want(http.StatusAccepted).Body
	generated := n.Publish("acme", "a", "2")
	n.AwaitIdle("acme")
	n.settle()

	n.Call("POST", path, `{"id":"order-1","type":"a","data":{ "n": 1 }}`).Want(http.StatusOK, first)
	n.Call("POST", path, `{"type":"a","data":{"n":1}}`, "Idempotency-Key", "order-1").Want(http.StatusOK, first)
	n.Call("POST", path, `{"id":"`+generated+`","type":"a","data":2}`).Want(http.StatusOK)
	n.Call("POST", path, `{"id":"order-1","type":"a","data":{"n":2}}`).Want(http.StatusConflict)
	n.Call("POST", path, `{"id":"`+generated+`","type":"b","data":2}`).Want(http.StatusConflict)
	n.Call("POST", path+"/batch", `{"events":[{"id":"order-2","type":"a","data":3},{"id":"order-1","type":"a","data":{"n":1}}]}`).Want(http.StatusAccepted)
	n.Publish("globex", "b", "4", `"id":"order-1"`)
	n.AwaitIdle("acme")
	n.settle()
	n.Call("POST", path, `{"id":"order-2","type":"a","data":3}`).Want(http.StatusOK)
	n.same("events", n.events(client.EventFilter{}), []string{"order-2", generated, "order-1"})
	n.same("requests", len(receiver.Requests()), 3)
}

func tierEraseEvent(t *testing.T, kind tierKind) {
	n := kind.start(t)
	n.Subscribe("acme", testkit.NewReceiver(t).URL, `"id":"orders"`)
	id, kept := n.Publish("acme", "a", `"private"`, `"id":"order-1"`, `"ordering_key":"private"`), n.Publish("acme", "a", "2")
	delivery := n.AwaitStatus("acme", id, "succeeded")
	n.AwaitIdle("acme")
	for range 2 {
		n.settle()
		n.Call("DELETE", "/v1/tenants/acme/events/"+id, "").Want(http.StatusNoContent)
		n.settle()
		if body := n.Call("GET", "/v1/tenants/acme/events/"+id, "").Want(http.StatusOK, `"erased":true`).Body; strings.Contains(body, "private") {
			t.Fatalf("got %s", body)
		}
		n.Call("POST", "/v1/tenants/acme/events", `{"id":"order-1","type":"a","data":"private"}`).Want(http.StatusConflict, "erased")
		n.Call("POST", "/v1/tenants/acme/deliveries/"+delivery.ID+"/replay", "").Want(http.StatusConflict, "erased")
	}
	fed, _ := n.feed(client.FeedQuery{})
	n.same("the feed", fed, []string{kept})
	n.same("queued", n.replayAll("orders", true), 1)
}

func tierEraseQuotedEvent(t *testing.T, kind tierKind) {
	n, receiver := kind.start(t), testkit.NewReceiver(t)
	receiver.Handle(func(w http.ResponseWriter, _ testkit.Request) {
		http.Error(w, "cannot read the confidential field", http.StatusBadRequest)
	})
	n.Subscribe("acme", receiver.URL)
	id := n.Publish("acme", "a", `"confidential"`)
	delivery := "/v1/tenants/acme/deliveries/" + n.AwaitStatus("acme", id, "failed").ID
	n.settle()
	n.Call("GET", delivery, "").Want(http.StatusOK, "confidential")

	n.Call("DELETE", "/v1/tenants/acme/events/"+id, "").Want(http.StatusNoContent)
	for _, key := range testkit.Must(n.App.Stores.Redis.Keys(t.Context(), "*/journals").Result())(t) {
		if journals := n.App.Stores.Redis.HVals(t.Context(), key).Val(); strings.Contains(strings.Join(journals, ""), "confidential") {
			t.Errorf("%s still holds %q", key, journals)
		}
	}
	n.settle()
	if body := n.Call("GET", delivery, "").Want(http.StatusOK, `"status_code":400`).Body; strings.Contains(body, "confidential") {
		t.Errorf("got %s", body)
	}
}

func tierEraseTenant(t *testing.T, kind tierKind) {
	n := kind.start(t)
	ids, _ := n.fill()
	n.keepMoving()
	n.publishMany(300)

	testkit.Must(n.acme.Erase(t.Context()))(t)
	nothingIsLeft := func() {
		fed, _ := n.feed(client.FeedQuery{})
		n.same("events, deliveries and the feed", len(n.events(client.EventFilter{}))+len(n.deliveries(client.DeliveryFilter{}))+len(fed), 0)
		n.Call("GET", "/v1/tenants/acme/events/"+ids[0], "").Want(http.StatusNotFound)
		n.Call("GET", "/v1/tenants/acme/events/"+ids[1], "").Want(http.StatusNotFound)
	}
	nothingIsLeft()
	testkit.Eventually(t, "the erasure", func() bool { return !testkit.Must(n.acme.Summary(t.Context()))(t).Erasing })
	nothingIsLeft()
	n.settle()
	n.same("keys", n.keys(), []string(nil))
	n.same("archived events", n.archived(), 0)
	n.Call("GET", "/v1/tenants/globex/events/other", "").Want(http.StatusOK)

	for _, id := range []string{ids[0], ids[len(ids)-2]} { // their ids are free again
		n.Publish("acme", "new", "1", `"id":"`+id+`"`)
		n.settle()
		n.Call("GET", "/v1/tenants/acme/events/"+id, "").Want(http.StatusOK, `"type":"new"`)
	}
}

func TestDeliveryGoesOnWhileTheArchiveIsDown(t *testing.T) {
	t.Parallel()
	postgres := newTierPostgres(t)
	exec := func(statement string) { testkit.Must(postgres.admin.Exec(statement))(t) }
	exec("CREATE DATABASE history")
	n := tierKind(func(*testing.T) []string {
		return []string{"--archive", strings.Replace(postgres.url, "/postgres?", "/history?", 1)}
	}).start(t)
	receiver, operator := testkit.NewReceiver(t), testkit.NewReceiver(t)
	n.Subscribe("acme", receiver.URL)
	n.Subscribe("_pombo", operator.URL)
	old := n.Publish("acme", "a", "1", `"id":"order-1"`)
	delivery := n.AwaitStatus("acme", old, "succeeded")
	throughClient := func() {
		testkit.Must(n.Tenant("globex").Publish(t.Context(), client.Event{Type: "a", Data: []byte("1")}))(t)
	}
	for range 20 {
		throughClient()
	}
	n.settle()

	exec("ALTER DATABASE history ALLOW_CONNECTIONS false")
	exec("SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE datname = 'history'")
	recent := []string{n.Publish("acme", "a", "2"), n.Publish("acme", "a", "3", `"id":"order-2"`)}
	n.Call("POST", "/v1/tenants/acme/events", `{"id":"order-2","type":"a","data":3}`).Want(http.StatusOK)
	throughClient()
	receiver.Await(3)
	if notice := operator.Await(1)[0].Body; !strings.Contains(notice, "pombo.storage.low") || !strings.Contains(notice, "archive_unavailable") {
		t.Fatalf("got the notice %s", notice)
	}
	for _, call := range []string{
		"GET events", "GET events/" + old, "GET deliveries", "GET deliveries/" + delivery.ID, "GET feed",
		"POST deliveries/" + delivery.ID + "/replay", "DELETE events/" + old,
	} {
		method, path, _ := strings.Cut(call, " ")
		response := n.Call(method, "/v1/tenants/acme/"+path, "").Want(http.StatusServiceUnavailable, "the archive is unavailable")
		n.same("Retry-After", response.Header.Get("Retry-After"), "1")
	}
	n.Call("POST", "/v1/tenants/acme/events", `{"id":"order-1","type":"a","data":1}`).Want(http.StatusServiceUnavailable)
	n.Call("GET", "/v1/tenants/acme/events/"+recent[0], "").Want(http.StatusOK)
	n.Call("GET", "/v1/tenants/acme/events?limit=1", "").Want(http.StatusOK, recent[1])
	n.Call("GET", "/readyz", "").Want(http.StatusOK)

	exec("ALTER DATABASE history ALLOW_CONNECTIONS true")
	n.AwaitIdle("acme")
	n.settle()
	fed, _ := n.feed(client.FeedQuery{})
	n.same("the feed", fed, append([]string{old}, recent...))
	n.same("requests", len(receiver.Requests()), 3)
}

package contract

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

// waitingRetry subscribes, and returns a delivery whose first attempt has failed.
func (a *tenant) waitingRetry(settings ...string) client.Delivery {
	a.t.Helper()
	a.endpoint.Answer(500, 200)
	a.subscribe(append(settings, retryInAnAge)...)
	return a.awaitReason(a.publish(), "retry_scheduled")
}

func TestASubscriptionsLife(t *testing.T) {
	service := start(t)
	service.run("paused deliveries wait", func(t *testing.T, a *tenant) {
		a.subscribe()
		a.manage("POST", "/pause", "").Want(200, `"status":"paused"`)
		id := a.publish()
		same(t, "the delivery", summaryOf(a.await(id, client.Pending)), "pending after 0 paused")
		a.manage("GET", "", "").Want(200, `"pending":1`)
		a.manage("PATCH", "", `{"paused":false}`).Want(200, `"status":"active"`)
		same(t, "the delivery", summaryOf(a.awaitEnd(id)), "succeeded after 1")
	})
	service.run("a 410 fails what waits, and a range replay brings all back", func(t *testing.T, a *tenant) {
		waiting := a.waitingRetry()
		a.endpoint.Answer(410, 200)
		a.await(a.publish(), client.Failed)
		same(t, "the waiting delivery", summaryOf(a.awaitEnd(waiting.EventID)), "failed after 1 subscription_disabled")
		a.call("POST", "/events", `{"type":"missed","data":1}`).Want(202, `"deliveries":0`)
		a.call("GET", "", "").Want(200, `"disabled":1`, `"healthy":false`)
		a.call("POST", "/deliveries/"+waiting.ID+"/replay", "").Want(409, "resume it")
		a.manage("POST", "/replay", `{"since":`+longAgo+`}`).Want(409, "resume it")

		a.manage("POST", "/resume", "").Want(200, `"status":"active"`)
		same(t, "queued", a.replayRange(`{"since":`+longAgo+`}`).Queued, 3)
		a.awaitIdle()
		same(t, "succeeded", len(a.deliveries(client.Succeeded)), 3)
	})
	service.run("deleting cancels what waits", func(t *testing.T, a *tenant) {
		waiting := a.waitingRetry()
		a.manage("DELETE", "", "").Want(204)
		same(t, "the delivery", summaryOf(a.awaitEnd(waiting.EventID)), "canceled after 1 subscription_deleted")
		a.call("POST", "/deliveries/"+waiting.ID+"/replay", "").Want(409, "deleted")
		a.manage("GET", "", "").Want(404)
		a.manage("DELETE", "", "").Want(404)
		a.call("POST", "/events", `{"type":"a","data":1}`).Want(202, `"deliveries":0`)
	})
	service.run("a waiting retry follows an edit", func(t *testing.T, a *tenant) {
		moved := testkit.NewReceiver(t)
		a.endpoint.Handle(func(w http.ResponseWriter, _ testkit.Request) {
			_, _ = a.api().Pause(t.Context(), a.sub.ID)
			w.WriteHeader(http.StatusBadGateway)
		})
		a.subscribe(`"retry_schedule":["1s"]`)
		a.awaitReason(a.publish(), "paused")
		a.manage("PATCH", "", `{"url":"`+moved.URL+`","body":"raw","headers":{"X-New":"yes"},"paused":false}`).Want(200)
		retry := moved.Await(1)[0]
		same(t, "the retry", []string{retry.Header.Get("X-Attempt"), retry.Header.Get("X-New"), retry.Body}, []string{"2", "yes", `{"amount":1}`})
	})
	service.run("an edit leaves the rest, and null restores a default", func(t *testing.T, a *tenant) {
		want := a.subscribe(`"description":"books"`, `"metadata":{"team":"a"}`)
		a.manage("PATCH", "", `{"max_in_flight":2,"timeout":"1m","rate_limit":0.5,"retry_schedule":["1d"],"event_types":["a"],"filter":"true"}`).
			Want(200, `"books"`, `"team":"a"`, `"max_in_flight":2`, `"timeout":"1m"`, `"rate_limit":0.5`, `"retry_schedule":["24h"]`)
		a.manage("PATCH", "", `{"max_in_flight":null,"timeout":null,"rate_limit":null,"retry_schedule":null,"event_types":null,"filter":null}`).Want(200)
		got := a.subscription()
		want.Secret, want.StandardSecret, want.UpdatedAt = "", "", got.UpdatedAt
		same(t, "the subscription", got, want)
	})
	service.run("creating it with an id is safe to repeat", func(t *testing.T, a *tenant) {
		settings := `{"id":"books","url":"` + a.endpoint.URL + `","headers":{"X-A":"1"}`
		first := a.call("POST", "/subscriptions", settings+`}`).Want(201)
		same(t, "the repeat", a.call("POST", "/subscriptions", settings+`}`).Want(200).Body, first.Body)
		a.call("POST", "/subscriptions", settings+`,"ordered":true}`).Want(409, "books")
		a.call("POST", "/subscriptions", settings+`,"secret":"another secret than that"}`).Want(409, "books")
		a.call("DELETE", "/subscriptions/books", "").Want(204)
		a.call("POST", "/subscriptions", settings+`,"ordered":true}`).Want(201)
	})
	service.run("a test is sent once and stores nothing", func(t *testing.T, a *tenant) {
		a.endpoint.Handle(func(w http.ResponseWriter, _ testkit.Request) { _, _ = w.Write([]byte("thanks")) })
		a.subscribe(`"paused":true`)
		a.manage("POST", "/test", "").Want(200, `"number":1`, `"status_code":200`, `"response_body":"thanks"`)
		a.wantSigned(a.endpoint.Requests()[0], `{"message":"This is a test event."}`)
		a.endpoint.Answer(410)
		a.manage("POST", "/test", `{"type":"invoice.paid"}`).Want(200, `"status_code":410`)
		a.manage("GET", "", "").Want(200, `"status":"paused"`, `"pending":0`)
		same(t, "the events", idsIn(a.call("GET", "/events", "")), nil)
	})
}

func TestAPauseOutlastsTheRetention(t *testing.T) {
	acme := start(t, "--retention", "100ms")
	acme.subscribe(`"paused":true`, `"event_types":["invoice.paid"]`)
	waiting, later := acme.publish(), acme.pombo.Publish("acme", "unwanted", "1")
	testkit.Eventually(t, "a later event to expire", func() bool { return acme.call("GET", "/events/"+later, "").Status == 404 })
	same(t, "the delivery", summaryOf(acme.await(waiting, client.Pending)), "pending after 0 paused")
	acme.manage("POST", "/resume", "").Want(200)
	same(t, "the request", acme.endpoint.Await(1)[0].EventID, waiting)
}

func TestDisablingTakesTwentyFailuresAndTime(t *testing.T) {
	for after, want := range map[string]client.SubscriptionStatus{"1ms": client.Disabled, "1h": client.Active} {
		t.Run(after, func(t *testing.T) {
			acme := start(t, "--disable-after", after, "--breaker-threshold", "100")
			acme.subscribe(retryInAnAge)
			acme.failOneByOne(19, 500)
			same(t, "after 19 failures", acme.subscription().Status, client.Active)
			acme.failOneByOne(1, 500)
			same(t, "after 20", acme.subscription().Status, want)
		})
	}
}

func TestATokenAloneCarriesASubscriberThroughAnOutage(t *testing.T) {
	operator := start(t, "--retry-schedule", "10ms", "--breaker-threshold", "100", "--disable-after", "1ms", "--token-rate", "0")
	subscriber := operator.as(operator.token())
	subscriber.subscribe()
	subscriber.manage("POST", "/test", "").Want(200, `"status_code":200`)
	events := operator.publishMany(3)
	operator.awaitIdle()

	subscriber.endpoint.Answer(503)
	events = append(events, operator.publishMany(15)...)
	subscriber.awaitDisabled()
	events = append(events, operator.publishMany(5)...)
	testkit.Eventually(t, "the deliveries to fail", func() bool { return len(subscriber.deliveries(client.Failed)) == 15 })
	subscriber.manage("GET", "", "").Want(200, `"disabled_reason":"failing"`)

	subscriber.endpoint.Answer(200)
	subscriber.manage("POST", "/test", "").Want(200, `"status_code":200`)
	subscriber.manage("POST", "/resume", "").Want(200)
	subscriber.replayRange(`{"since":` + longAgo + `}`)
	for _, id := range events {
		subscriber.await(id, client.Succeeded)
	}
	same(t, "the events received", slices.Compact(slices.Sorted(slices.Values(subscriber.received())))[:len(events)], events)
}

func TestANoticeOfFailuresHasTheirStatusEvenAfterASuccess(t *testing.T) {
	acme := start(t)
	operator := acme.neighbour("_pombo")
	operator.subscribe(`"event_types":["pombo.delivery.failed"]`)
	acme.pombo.Subscribe("acme", testkit.NewReceiver(t, 400, 200).URL, `"ordered":true`)
	acme.call("POST", "/events/batch", batchOf(`{"type":"a","data":1}`, `{"type":"a","data":2}`)).Want(202)
	if notice := operator.endpoint.Await(1)[0].Body; !strings.Contains(notice, `"last_status_code":400`) {
		t.Errorf("the notice is %s", notice)
	}
}

func TestNotices(t *testing.T) {
	acme := start(t, "--breaker-threshold", "1", "--retry-schedule", "12h")
	operator := acme.neighbour("_pombo")
	operator.pombo.Subscribe("_pombo", testkit.NewReceiver(t, 410).URL) // its failure raises no notice
	operator.subscribe(`"ordered":true`)
	operator.call("POST", "/events", `{"type":"pombo.storage.low","data":1}`).Want(403, "reserved")
	operator.call("POST", "/events/batch", batchOf(`{"type":"a","data":1}`)).Want(403, "reserved")

	acme.subscribe(`"id":"books"`)
	acme.failOneByOne(1, 500)
	acme.failOneByOne(1, 200)
	acme.failOneByOne(1, 410)
	var got []string
	for _, request := range operator.endpoint.Await(5) {
		var notice client.FeedEvent
		same(t, "reading a notice", json.Unmarshal([]byte(request.Body), &notice), nil)
		got = append(got, notice.Type+" "+string(notice.Data))
	}
	const about = ` {"tenant":"acme","subscription_id":"books"`
	same(t, "the notices", got[:4], []string{
		"pombo.audit.subscription.created" + about + "}", "pombo.breaker.opened" + about + `,"last_status_code":500}`, "pombo.breaker.closed" + about + "}",
		"pombo.subscription.disabled" + about + `,"reason":"gone","last_status_code":410}`,
	})
	if failed := "pombo.delivery.failed" + about; !strings.HasPrefix(got[4], failed+`,"count":2`) && !strings.HasPrefix(got[4], failed+`,"count":1`) { // a slow second one is in the next
		t.Fatalf("got %s, want the failures gathered", got[4])
	}
	wantNone(t, "the notices", operator.call("GET", "/events", "").Want(200).Body, `"data":{"tenant":"_pombo"`)
}

package contract

import (
	"net/url"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

func TestEveryListPagesNewestFirstWhileItGrows(t *testing.T) {
	acme := start(t)
	acme.subscribe(`"paused":true`)
	testkit.Eventually(t, "the subscription's notice to make its tenant", func() bool {
		return slices.Contains(idsIn(acme.pombo.Call("GET", "/v1/tenants", "")), "_pombo")
	})
	other, count := acme.neighbour("other"), 0
	name := func() string { count++; return "n" + strconv.Itoa(100+count) }
	lists := map[string]func(){
		"/v1/tenants/acme/events":         func() { acme.publish() },
		"/v1/tenants/acme/deliveries":     func() { acme.publish() },
		"/v1/tenants/other/subscriptions": func() { other.subscribe() },
		"/v1/tenants/acme/tokens":         func() { acme.token() },
		"/v1/keys":                        func() { acme.key(client.Viewer) },
		"/v1/tenants":                     func() { acme.pombo.Publish(name(), "a", "1") },
	}
	for path, add := range lists {
		var want []string
		for range 4 {
			add()
			want = slices.Insert(want, 0, idsIn(acme.pombo.Call("GET", path+"?limit=1", ""))[0])
		}
		all := idsIn(acme.pombo.Call("GET", path, "").Want(200, `"next_cursor":null`))
		same(t, "the newest of "+path, all[:4], slices.Compact(want))

		var got []string
		for cursor := ""; got == nil || cursor != ""; add() {
			response := acme.pombo.Call("GET", path+"?limit=2&cursor="+url.QueryEscape(cursor), "").Want(200)
			got, cursor = append(got, idsIn(response)...), testkit.Decode[page](response).NextCursor
		}
		same(t, "the pages of "+path, got, all)
	}
	for _, list := range []string{"events", "deliveries", "subscriptions", "tokens"} {
		acme.neighbour("unused").call("GET", "/"+list, "").Want(200, `{"data":[],"next_cursor":null}`)
	}
}

func TestSinceAndUntilGoByAcceptance(t *testing.T) {
	acme := start(t)
	acme.subscribe(`"paused":true`)
	ids := []string{acme.publish(), acme.publish(`"timestamp":` + longAgo), acme.publish()}
	accepted := func(i int) time.Time { return testkit.Must(acme.api().Event(t.Context(), ids[i]))(t).AcceptedAt }
	period := "?since=" + accepted(1).Format(time.RFC3339Nano) + "&until=" + accepted(2).Format(time.RFC3339Nano)
	same(t, "the events", idsIn(acme.call("GET", "/events"+period, "")), ids[1:2])
	same(t, "the deliveries", idsIn(acme.call("GET", "/deliveries"+period, "")), []string{acme.await(ids[1], client.Pending).ID})

	acme.subscribe()
	same(t, "queued", acme.replayRange(`{"since":`+quoted(accepted(1))+`,"until":`+quoted(accepted(2))+`}`).Queued, 1)
	same(t, "the replayed event", acme.endpoint.Await(1)[0].EventID, ids[1])
}

func TestReplayingAndCancelingOneDelivery(t *testing.T) {
	acme := start(t)
	waiting := acme.waitingRetry()
	path := "/deliveries/" + waiting.ID
	acme.call("POST", path+"/replay", `{"force":true}`).Want(422, "force: unknown field")
	acme.call("POST", path+"/cancel", "").Want(200, `"status":"canceled"`, `"next_attempt_at":null`)
	acme.call("POST", path+"/cancel", "{}").Want(200)
	acme.call("POST", path+"/replay", "").Want(202)
	same(t, "the delivery", summaryOf(acme.awaitEnd(waiting.EventID)), "succeeded after 2")
	acme.call("POST", path+"/cancel", "").Want(409, "succeeded")
}

func TestARangeReplayQueuesWhatWasNotReceived(t *testing.T) {
	acme := start(t)
	acme.publish(`"id":"missed"`)
	acme.subscribe(retryInAnAge)
	acme.endpoint.Answer(200, 400, 500, 500, 200)
	acme.await(acme.publish(`"id":"succeeded"`), client.Succeeded)
	acme.await(acme.publish(`"id":"failed"`), client.Failed)
	acme.awaitReason(acme.publish(`"id":"pending"`), "retry_scheduled")
	acme.call("POST", "/deliveries/"+acme.awaitReason(acme.publish(`"id":"canceled"`), "retry_scheduled").ID+"/cancel", "").Want(200)

	for _, c := range []struct {
		body string
		want []string
	}{
		{`{"since":"1970-01-01T00:00:00Z"}`, []string{"failed", "missed"}},
		{`{"since":` + longAgo + `}`, nil},
		{`{"since":` + longAgo + `,"include_succeeded":true}`, []string{"failed", "missed", "succeeded"}},
	} {
		before := len(acme.received())
		same(t, "queued by "+c.body, acme.replayRange(c.body).Queued, len(c.want))
		for _, id := range c.want {
			acme.await(id, client.Succeeded)
		}
		same(t, "sent by "+c.body, slices.Sorted(slices.Values(acme.received()[before:])), c.want)
	}
}

func TestTwelveThousandFailuresAreListedAndReplayed(t *testing.T) {
	const count = 12_000                                               // more than Asynq's archive keeps
	acme := start(t, "--log-level", "warn", "--data-dir", t.TempDir()) // too many for the in-memory store
	acme.endpoint.Answer(410, 200)
	acme.subscribe(`"paused":true`, `"max_in_flight":1`)
	acme.publishMany(count)
	acme.manage("POST", "/resume", "").Want(200)
	acme.awaitIdle()
	same(t, "the failures listed", len(acme.deliveries(client.Failed)), count)

	acme.manage("PATCH", "", `{"max_in_flight":64}`).Want(200)
	acme.manage("POST", "/resume", "").Want(200)
	replay := acme.replayRange(`{"since":` + longAgo + `}`)
	same(t, "scanned and queued", []int{replay.Scanned, replay.Queued}, []int{count, count})
	acme.awaitIdle()
	same(t, "the events received", len(slices.Compact(slices.Sorted(slices.Values(acme.received()[1:])))), count)
}

func TestErasure(t *testing.T) {
	service := start(t)
	service.run("of an event", func(t *testing.T, a *tenant) {
		waiting := a.waitingRetry()
		a.call("DELETE", "/events/"+waiting.EventID, "").Want(204)
		a.call("DELETE", "/events/"+waiting.EventID, "").Want(204)
		a.call("GET", "/events/"+waiting.EventID, "").Want(200, `"erased":true`, `"data":null`)
		a.call("GET", "/feed", "").Want(200, `"data":[]`)
		same(t, "its delivery", summaryOf(a.awaitEnd(waiting.EventID)), "canceled after 1 event_erased")
		a.call("POST", "/deliveries/"+waiting.ID+"/replay", "").Want(409, "erased")
		a.call("POST", "/events", `{"type":"invoice.paid","data":{"amount":1}}`, "Idempotency-Key", waiting.EventID).Want(409, "stays taken")
	})
	service.run("of a tenant, with an attempt under way", func(t *testing.T, a *tenant) {
		release, holder := a.stall(), a.as(a.token())
		a.subscribe(`"max_in_flight":1`)
		a.publish(`"id":"one"`)
		a.publishMany(10)
		a.endpoint.Await(1)
		a.call("DELETE", "", "").Want(202, `"subscriptions":0`, `"pending":0`)
		holder.call("GET", "/events", "").Want(401)
		release()
		for _, list := range []string{"/events", "/feed", "/deliveries", "/subscriptions", "/tokens"} {
			a.call("GET", list, "").Want(200, `"data":[]`)
		}
		a.subscribe()
		a.await(a.publish(`"id":"one"`), client.Succeeded)
		testkit.Eventually(t, "the erasure", func() bool { return !testkit.Must(a.api().Summary(t.Context()))(t).Erasing })
		same(t, "the requests", a.received(), []string{"one", "one"})
		same(t, "the deliveries", len(a.deliveries("")), 1)
	})
}

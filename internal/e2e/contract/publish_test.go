package contract

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

func TestIdempotency(t *testing.T) {
	service := start(t)
	const event = `{"id":"one","type":"a","data":{"n":1,"s":"a b"}}`
	service.run("a repeat gets the first answer", func(t *testing.T, a *tenant) {
		a.subscribe()
		first := a.call("POST", "/events", event).Want(202, `"deliveries":1`).Body
		a.subscribe()
		for _, repeat := range []testkit.Response{
			a.call("POST", "/events", event),
			a.call("POST", "/events", `{"data": {"n" : 1, "s":"a b"}, "type":"a", "id":"one", "timestamp":`+longAgo+`}`),
			a.call("POST", "/events", `{"type":"a","data":{"n":1,"s":"a b"}}`, "Idempotency-Key", `"one"`),
		} {
			same(t, "the answer", repeat.Want(200).Body, first)
		}
		same(t, "the deliveries", len(a.deliveries("")), 1)
	})
	service.run("another event with the id is refused", func(_ *testing.T, a *tenant) {
		a.call("POST", "/events", event).Want(202, `"deliveries":0`)
		for _, change := range [][2]string{{`"a"`, `"b"`}, {`1`, `1.0`}, {`a b`, `ab`}} {
			a.call("POST", "/events", strings.Replace(event, change[0], change[1], 1)).Want(409, "id: one")
		}
		a.call("POST", "/events", event, "Idempotency-Key", "two").Want(422, "Idempotency-Key")
		a.call("POST", "/events", strings.Replace(event, "one", "One", 1)).Want(202)
		a.neighbour("other").call("POST", "/events", event).Want(202)
	})
	service.run("a generated id is taken too", func(_ *testing.T, a *tenant) {
		id := a.publish()
		a.call("POST", "/events", `{"type":"invoice.paid","data":{"amount":1}}`, "Idempotency-Key", id).Want(200, id)
		a.call("POST", "/events", `{"type":"invoice.paid","data":2}`, "Idempotency-Key", id).Want(409)
	})
	service.run("one of many at once is accepted", func(t *testing.T, a *tenant) {
		a.subscribe()
		statuses := make([]int, 20)
		var calls sync.WaitGroup
		for i := range statuses {
			calls.Go(func() { statuses[i] = a.call("POST", "/events", event).Status })
		}
		calls.Wait()
		same(t, "the statuses", slices.Sorted(slices.Values(statuses)), append(slices.Repeat([]int{200}, 19), 202))
		a.awaitIdle()
		same(t, "the requests", a.received(), []string{"one"})
	})
}

func TestBatches(t *testing.T) {
	service := start(t)
	event := func(id string, data int) string { return fmt.Sprintf(`{"id":%q,"type":"a","data":%d}`, id, data) }
	service.run("are answered in order, and a repeated id is a repeat", func(t *testing.T, a *tenant) {
		a.call("POST", "/events", event("old", 0)).Want(202)
		batch := batchOf(event("z", 1), event("old", 0), event("a", 2), event("z", 1))
		first := a.call("POST", "/events/batch", batch).Want(202)
		same(t, "the answer", idsIn(first), []string{"z", "old", "a", "z"})
		same(t, "the repeat", a.call("POST", "/events/batch", batch).Want(200).Body, first.Body)
		same(t, "the feed", idsIn(a.call("GET", "/feed", "")), []string{"old", "z", "a"})
	})
	service.run("are refused whole for one bad event", func(t *testing.T, a *tenant) {
		a.call("POST", "/events", event("old", 0)).Want(202)
		for _, c := range []struct {
			second string
			status int
			detail string
		}{
			{`{"type":"a"}`, 422, "events[1].data: is required"},
			{`{"type":"a","data":1,"timestamp":"now"}`, 422, "events[1].timestamp: "},
			{`{"type":"a","data":1,"key":"a"}`, 422, "events[1].key: unknown field; the fields are type, data"},
			{`null`, 422, "events[1].type: is required"},
			{`7`, 422, "events[1]: must be a JSON object"},
			{`{"type":"a","data":"` + strings.Repeat("x", 1<<20) + `"}`, 413, "events[1].data"},
			{event("old", 1), 409, "events[1].id"},
			{event("new", 1), 409, "events[1].id"},
		} {
			a.call("POST", "/events/batch", batchOf(event("new", 0), c.second)).Want(c.status, c.detail)
		}
		same(t, "the events", idsIn(a.call("GET", "/events", "")), []string{"old"})
	})
	service.run("make 10,000 deliveries at most", func(_ *testing.T, a *tenant) {
		for range 11 {
			a.subscribe(`"paused":true`)
		}
		a.call("POST", "/events/batch", batchOf(slices.Repeat([]string{`{"type":"a","data":1}`}, 910)...)).Want(413, "10010 deliveries", "split it")
	})
}

func TestSubscriptionsGetWhatTheyWant(t *testing.T) {
	service := start(t)
	events := batchOf(
		`{"id":"small","type":"invoice.paid","data":{"amount":9007199254740992}}`,
		`{"id":"large","type":"invoice.line.added","data":{"amount":9007199254740993}}`,
		`{"id":"bare","type":"invoice","data":{}}`,
		`{"id":"user","type":"Invoice.paid","data":{"amount":1.5}}`,
	)
	for settings, want := range map[string][]string{
		`"event_types":[]`:                                          {"small", "large", "bare", "user"},
		`"event_types":["invoice.*"]`:                               {"small", "large"},
		`"event_types":["invoice","invoice.paid","invoice.p*"]`:     {"small", "bare"},
		`"filter":"data.amount == 9007199254740993"`:                {"large"},
		`"filter":"data.amount > 1","event_types":["Invoice.paid"]`: {"user"},
		`"filter":"type.endsWith('.paid') || !has(data.amount)"`:    {"small", "bare", "user"},
	} {
		service.run(settings, func(t *testing.T, a *tenant) {
			a.subscribe(settings, `"ordered":true`)
			a.call("POST", "/events/batch", events).Want(202)
			a.awaitIdle()
			same(t, "the requests", a.received(), want)
			same(t, "its feed", idsIn(a.call("GET", "/feed?subscription_id="+a.sub.ID, "")), want)
			a.subscribe(settings, `"paused":true`)
			same(t, "what a replay queues", a.replayRange(`{"since":`+longAgo+`}`).Queued, len(want))
		})
	}
	service.run("health shows what a filter could not evaluate", func(t *testing.T, a *tenant) {
		a.subscribe(`"filter":"data.amount < 0"`)
		a.call("POST", "/events/batch", events).Want(202)
		same(t, "the health", a.subscription().Health, client.Health{State: client.HealthNew, Breaker: "closed", FilterErrors: 1, LastFilterError: "no such key: amount"})
	})
}

func TestTheCatalogue(t *testing.T) {
	acme := start(t)
	const path = "/v1/event-types/shop/invoice.paid"
	const schema = `{"type":"object","required":["lines"],"properties":{"lines":{"items":{"$ref":"#/$defs/n"}}},"$defs":{"n":{"type":"integer"}}}`
	acme.pombo.Call("PUT", path, `{"schema":`+schema+`,"example":{"lines":["a"]}}`).Want(422, "example.lines[0]")
	acme.pombo.Call("GET", path, "").Want(404)
	acme.pombo.Call("PUT", path, `{"description":"Paid.","schema":`+schema+`,"example":{"lines":[1]}}`).Want(200)
	acme.pombo.Call("GET", "/v1/event-types", "").Want(200, `"name":"shop/invoice.paid"`, `"description":"Paid."`, schema)

	const misfit = `{"type":"shop/invoice.paid","data":{"lines":[1,"2"]}}`
	acme.call("POST", "/events", misfit).Want(422, "data.lines[1]: does not fit the schema", "integer")
	acme.call("POST", "/events/batch", batchOf(`{"type":"unlisted","data":1}`, misfit)).Want(422, "events[1].data.lines[1]")
	acme.pombo.Publish("acme", "shop/invoice.paid", `{"lines":[9007199254740993]}`)

	acme.subscribe(`"event_types":["shop/*"]`)
	acme.manage("POST", "/test", "").Want(200)
	acme.wantSigned(acme.endpoint.Requests()[0], `{"lines":[1]}`)

	acme.pombo.Call("PUT", path, `{"schema":`+schema+`,"example":null}`).Want(200)
	acme.pombo.Call("DELETE", path, "").Want(204)
	acme.call("POST", "/events", misfit).Want(202)
}

func TestARepeatOutlivesAStricterSchema(t *testing.T) {
	acme := start(t)
	const event = `{"id":"one","type":"a","data":1}`
	first := acme.call("POST", "/events", event).Want(202).Body
	acme.pombo.Call("PUT", "/v1/event-types/a", `{"schema":{"type":"object"}}`).Want(200)
	same(t, "the repeat", acme.call("POST", "/events", event).Want(200).Body, first)
	acme.call("POST", "/events/batch", batchOf(event, `{"id":"two","type":"a","data":1}`)).Want(422, "events[1].data")
}

package contract

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

func TestATransformShapesTheBodyAndItsFailureReplays(t *testing.T) {
	acme := start(t)
	acme.subscribe(`"transform":"{'total': data.amount, 'kind': type}"`)
	good := acme.pombo.Publish("acme", "paid", `{"amount":12345678901234567890.10}`)
	request := acme.endpoint.Await(1)[0]
	same(t, "the request", []string{request.EventID, request.Body}, []string{good, `{"total":12345678901234567890.10,"kind":"paid"}`})
	same(t, "verifying", verify(request, acme.sub.Secret, acme.sub.StandardSecret), nil)
	sent := acme.await(good, client.Succeeded)

	bad := acme.awaitReason(acme.pombo.Publish("acme", "paid", `{"sum":1}`), "transform_failed")
	acme.call("GET", "/deliveries/"+bad.ID, "").Want(200, `"status":"failed"`, `"attempt_count":0`, "amount")
	acme.manage("GET", "", "").Want(200, `"state":"healthy"`)
	acme.manage("POST", "/preview", `{"event_id":"`+bad.EventID+`"}`).Want(422, "transform: fails on this event")
	acme.manage("POST", "/preview", `{"event_id":"`+bad.EventID+`","transform":"[data]","filter":"data.sum > 1"}`).Want(200, `"matches":false`, `"body":"[{\"sum\":1}]"`)
	acme.manage("PATCH", "", `{"transform":"data +"}`).Want(422, "transform: line 1")

	elsewhere := testkit.NewReceiver(t)
	acme.manage("PATCH", "", `{"transform":"data","url":"`+elsewhere.URL+`"}`).Want(200)
	acme.call("POST", "/deliveries/"+bad.ID+"/replay", "").Want(202)
	same(t, "the replayed body", elsewhere.Await(1)[0].Body, `{"sum":1}`)

	acme.manage("DELETE", "", "").Want(204)
	past := acme.call("GET", "/deliveries/"+sent.ID, "").Want(200, `"url":"`+acme.endpoint.URL+`"`)
	same(t, "the body as it was sent", field(past, "body"), request.Body)
}

func TestChatAndCloudEventsBodies(t *testing.T) {
	service := start(t)
	for body, want := range map[string]string{"slack": `"text"`, "teams": "AdaptiveCard", "discord": "allowed_mentions", "cloudevents": `"specversion":"1.0"`} {
		service.run(body, func(t *testing.T, a *tenant) {
			a.subscribe(`"body":"` + body + `"`)
			a.publish()
			request := a.endpoint.Await(1)[0]
			if !strings.Contains(request.Body, want) || strings.Contains(request.Header.Get("Content-Type"), "cloudevents") != (body == "cloudevents") {
				t.Errorf("got %s as %s", request.Body, request.Header.Get("Content-Type"))
			}
		})
	}
	service.call("POST", "/subscriptions", `{"url":"`+service.endpoint.URL+`","body":"slack","batch":{"max_events":2}}`).Want(422, "batch: cannot go with")
}

func TestATestEventSaysSoAndShowsWhatWasSent(t *testing.T) {
	acme := start(t)
	acme.subscribe(`"headers":{"X-API-KEY":"sesame"}`, `"success_statuses":[302]`)
	acme.endpoint.Answer(302)
	answer := acme.manage("POST", "/test", "").Want(200, `"X-API-KEY":"(hidden)"`)
	shown, sent := testkit.Decode[map[string]any](answer)["request"].(map[string]any)["body"], acme.endpoint.Await(1)[0]
	if shown != sent.Body || !strings.Contains(sent.Body, `"test":true`) {
		t.Errorf("sent %s, and showed %s", sent.Body, shown)
	}
	same(t, "a listed 302", summaryOf(acme.awaitEnd(acme.publish())), "succeeded after 1")
}

// numbersIn returns the data of a batch's events.
func numbersIn(request testkit.Request) (numbers []int) {
	var batch struct{ Events []struct{ Data int } }
	_ = json.Unmarshal([]byte(request.Body), &batch) // the caller misses the numbers
	for _, event := range batch.Events {
		numbers = append(numbers, event.Data)
	}
	return numbers
}

func TestBatchedDeliveries(t *testing.T) {
	service := start(t, "--retry-schedule", "10ms,10ms,10ms")
	service.run("go when they are full", func(t *testing.T, a *tenant) {
		a.subscribe(`"batch":{"max_events":10,"max_wait":"60s"}`)
		ids := a.publishMany(25)
		for _, request := range a.endpoint.Await(2) {
			same(t, "the size", []any{len(numbersIn(request)), request.Header.Get("Webhook-Batch")}, []any{10, "10"})
			same(t, "verifying", verify(request, a.sub.Secret, a.sub.StandardSecret), nil)
		}
		a.call("GET", "/deliveries/"+a.await(ids[0], client.Succeeded).ID, "").Want(200, `"batch_size":10`)
		a.awaitReason(ids[24], "batching")
		a.manage("PATCH", "", `{"batch":{"max_events":10,"max_wait":"1ms"}}`).Want(200)
		same(t, "the rest", numbersIn(a.endpoint.Await(3)[2]), []int{20, 21, 22, 23, 24})
	})
	for _, status := range []int{400, 500} {
		service.run("lose only the event that always gets "+strconv.Itoa(status), func(t *testing.T, a *tenant) {
			a.endpoint.Handle(func(w http.ResponseWriter, r testkit.Request) {
				if slices.Contains(numbersIn(r), 37) {
					w.WriteHeader(status)
				}
			})
			a.subscribe(`"batch":{"max_events":100,"max_wait":"1s"}`)
			ids := a.publishMany(100)
			a.awaitIdle()
			failed := a.deliveries(client.Failed)
			same(t, "the outcome", []any{len(a.deliveries(client.Succeeded)), len(failed), failed[0].EventID}, []any{99, 1, ids[37]})
		})
	}
	service.run("are halved by a 413", func(t *testing.T, a *tenant) {
		a.endpoint.Handle(func(w http.ResponseWriter, r testkit.Request) {
			if len(numbersIn(r)) > 25 {
				w.WriteHeader(http.StatusRequestEntityTooLarge)
			}
		})
		a.subscribe(`"batch":{"max_events":100,"max_wait":"1s"}`, `"max_in_flight":1`, `"retry_schedule":[]`)
		a.publishMany(100)
		a.awaitIdle()
		same(t, "the outcome", []int{len(a.deliveries(client.Succeeded)), len(a.received())}, []int{100, 2 + 4})
	})
	service.run("stay within a mebibyte when a transform makes events larger", func(t *testing.T, a *tenant) {
		a.subscribe(`"batch":{"max_events":4,"max_wait":"100ms"}`, `"transform":"[data, data, data]"`)
		a.call("POST", "/events/batch", batchOf(slices.Repeat([]string{`{"type":"a","data":"` + strings.Repeat("x", 150_000) + `"}`}, 4)...)).Want(202)
		a.awaitIdle()
		for _, request := range a.endpoint.Requests() {
			same(t, "the events in a request", request.Header.Get("Webhook-Batch"), "2")
		}
	})
	service.run("keep each key's order", func(t *testing.T, a *tenant) {
		const keys, count = 3, 900
		a.endpoint.Answer(200, 500, 200, 200, 500, 200)
		a.subscribe(`"batch":{"max_events":50,"max_wait":"10ms"}`, `"ordered":true`)
		events := make([]string, count)
		for i := range events {
			events[i] = `{"type":"a","data":` + strconv.Itoa(i) + `,"ordering_key":"` + strconv.Itoa(i%keys) + `"}`
		}
		a.call("POST", "/events/batch", batchOf(events...)).Want(202)
		a.awaitIdle()
		next := []int{0, 1, 2}
		for i, request := range a.endpoint.Requests() {
			for _, number := range numbersIn(request) {
				if refused := i == 1 || i == 4; !refused {
					same(t, "the next of its key", number, next[number%keys])
					next[number%keys] += keys
				}
			}
		}
		if requests := len(a.received()); next[0] != count || requests > count/10 {
			t.Errorf("got up to %v in %d requests", next, requests)
		}
	})
}

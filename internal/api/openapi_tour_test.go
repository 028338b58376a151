package api_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

func (d documentedTour) catalogAndAccess() {
	d.call("GET T", "", "", 200)
	d.call("PUT /v1/event-types/{name}", "invoice.paid", documentedExample, 200)
	d.call("PUT /v1/event-types/{name}", "with/slash", `{}`, 200)
	d.call("PUT /v1/event-types/{name}", "a", `{"schema":7}`, 422)
	d.call("GET /v1/event-types/{name}", "invoice.paid", "", 200)
	d.call("GET /v1/event-types?limit=1", "", "", 200)
	d.call("DELETE /v1/event-types/{name}", "with/slash", "", 204)

	key, token := d.create("POST /v1/keys", "", documentedExample, 201), d.create("POST T/tokens", "", documentedExample, 201)
	d.call("GET /v1/keys", "", "", 200)
	d.call("GET T/tokens", "", "", 200)
	d.call("DELETE /v1/keys/{id}", key, "", 204)
	d.call("DELETE T/tokens/{id}", token, "", 204)
}

func (d documentedTour) subscriptions(receiver *testkit.Receiver) {
	billing := `{"id":"billing","url":"` + receiver.URL + `","headers":{"X-Key":"k"},"metadata":{"a":"b"},"retry_statuses":[404]}`
	d.call("POST T/subscriptions", "", billing, 201)
	d.call("POST T/subscriptions", "", billing, 200)
	d.call("POST T/subscriptions", "", `{"id":"billing","url":"`+receiver.URL+`"}`, 409)
	d.call("POST T/subscriptions", "", `{}`, 422)
	d.call("PATCH T/subscriptions/{id}", "billing", documentedExample, 200)
	d.call("PATCH T/subscriptions/{id}", "billing", `{"max_in_flight":0}`, 422)
	d.call("GET T/subscriptions/{id}/secret", "billing", "", 200)
	d.call("POST T/subscriptions/{id}/secret/rotate", "billing", documentedExample, 200)
	d.call("POST T/subscriptions/{id}/test", "billing", documentedExample, 200)
	d.call("POST T/subscriptions/{id}/pause", "billing", "", 200)
}

func (d documentedTour) events() {
	for _, status := range []int{202, 200} {
		d.call("POST T/events", "", documentedExample, status)
		d.call("POST T/events/batch", "", documentedExample, status)
		d.call("POST /v1/events", "", documentedExample, status)
	}
	for status, event := range map[int]string{
		409: `{"id":"invoice-1042-paid","type":"a","data":1}`,
		413: `{"type":"a","data":"` + strings.Repeat("x", 1<<20) + `"}`,
		422: `{"type":"invoice.paid","data":1}`,
	} {
		d.call("POST T/events", "", event, status)
		d.call("POST T/events/batch", "", `{"events":[`+event+`]}`, status)
		d.call("POST /v1/events", "", `{"events":[{"tenant":"acme",`+event[1:]+`]}`, status)
	}
	d.call("GET T/subscriptions", "", "", 200).Want(200, "last_filter_error")
	later := time.Now().Add(time.Hour).Format(time.RFC3339)
	d.call("DELETE T/events/{id}", d.create("POST T/events", "", `{"type":"a","data":null,"deliver_at":"`+later+`"}`, 202), "", 204)
	d.call("GET T/events", "", "", 200).Want(200, "erased", "deliver_at", "ordering_key")
	d.call("GET T/events/{id}", "invoice-1042-paid", "", 200)
	d.call("GET T/feed", "", "", 200)
	others := testkit.Must(d.service.Tenant("other").Feed(d.t.Context(), client.FeedQuery{}))(d.t)
	d.call("GET T/feed?cursor="+others.NextCursor, "", "", 410)
}

func (d documentedTour) deliveries(receiver *testkit.Receiver) {
	const since = `{"since":"2000-01-01T00:00:00Z"}`
	id := d.service.AwaitStatus("acme", "invoice-1042-paid", client.Pending).ID
	d.call("GET T/deliveries?status=pending", "", "", 200)
	d.call("POST T/deliveries/{id}/cancel", id, "", 200)
	d.call("POST T/deliveries/{id}/replay", id, "", 202)

	receiver.Answer(410, 200)
	d.call("POST T/subscriptions/{id}/resume", "billing", "", 200)
	d.service.AwaitStatus("acme", "invoice-1042-paid", client.Failed)
	d.call("GET T/deliveries/{id}", id, "", 200)
	d.call("GET T/subscriptions/{id}", "billing", "", 200).Want(200, "disabled_reason")
	d.call("POST T/deliveries/{id}/cancel", id, "", 409)
	d.call("POST T/deliveries/{id}/replay", id, "", 409)
	d.call("POST T/subscriptions/{id}/replay", "billing", since, 409)
	d.call("POST /v1/replays", "", since, 202).Want(202, `"skipped":[{`)

	d.call("POST T/subscriptions/{id}/resume", "billing", strings.Replace(since, "since", "replay_since", 1), 200).Want(200, "replay_id")
	d.call("GET T/replays/{id}", d.create("POST T/subscriptions/{id}/replay", "billing", since, 202), "", 200)
	d.service.AwaitStatus("acme", "invoice-1042-paid", client.Succeeded)
	d.call("GET T/deliveries", "", "", 200)
}

func (d documentedTour) signingProfiles() {
	const put = "PUT /v1/signing-profiles/{name}"
	d.call(put, "old", documentedExample, 201)
	d.call(put, "old", documentedExample, 200)
	d.call(put, "svix", documentedExample, 409)
	d.call(put, "old", `{}`, 422)
	d.call("GET /v1/signing-profiles", "", "", 200)
	d.call("GET /v1/signing-profiles/{name}", "old", "", 200)
	d.call("DELETE /v1/signing-profiles/{name}", "svix", "", 409)
	d.call("DELETE /v1/signing-profiles/{name}", "old", "", 204)
}

func (d documentedTour) conditionalChanges() {
	for _, c := range []struct{ method, path, id string }{{"PATCH", "T/subscriptions/{id}", "billing"}, {"PUT", "/v1/event-types/{name}", "invoice.paid"}} {
		d.headers = nil
		d.headers = []string{"If-Match", d.call("GET "+c.path, c.id, "", 200).Header.Get("ETag")}
		d.call(c.method+" "+c.path, c.id, `{"description":"first"}`, 200)
		d.call(c.method+" "+c.path, c.id, `{"description":"second"}`, 412)
	}
}

func (d documentedTour) shapes(receiver *testkit.Receiver) {
	bank := fmt.Sprintf(`{"id":"bank","url":%[1]q,"paused":true,"secret":"short","weak_secret":true,"body":"cloudevents","transform":"data.n",
		"success_statuses":[302],"catch_up":false,"tls":{"legacy":true},
		"auth":{"type":"oauth2","token_url":%[1]q,"client_id":"i","client_secret":"s","scopes":["a"],"audience":"b"}}`, strings.Replace(receiver.URL, "http:", "https:", 1))
	d.call("POST T/subscriptions?dry_run=true", "", bank, 200).Want(200, `"new":true`)
	d.call("POST T/subscriptions", "", bank, 201).Want(201, "token_url", "has_ca")
	d.call("POST T/subscriptions/{id}/preview", "bank", documentedExample, 200)
	d.call("POST T/subscriptions/{id}/preview", "bank", `{}`, 422)
	d.call("POST T/subscriptions/{id}/secret/rotate", "bank", `{"grace":"0s"}`, 200)
	d.call("PATCH T/subscriptions/{id}", "bank", `{"signing":["ed25519"],"auth":null,"tls":null,"body":null,"batch":null}`, 200)
	d.call("GET T/subscriptions/{id}/secret", "bank", "", 200).Want(200, "public_key")
	d.call("DELETE T/subscriptions/{id}", "bank", "", 204)

	d.call("POST T/subscriptions", "", `{"id":"busy","url":"`+receiver.URL+`","batch":{"max_events":10,"max_wait":"1ms"}}`, 201)
	d.call("POST T/events", "", `{"id":1042,"type":"a","data":{},"tags":["order:1042"]}`, 202)
	d.call("GET T/deliveries/{id}", d.service.AwaitStatus("acme", "1042", client.Succeeded).ID, "", 200).Want(200, "batch_size", `"body"`)
	d.call("GET T/events/{id}", "1042", "", 200).Want(200, "not_wanted", `"delivery":{`, "order:1042")
	d.call("POST T/events/batch", "", `{"events":[{},{}]}`, 422).Want(422, `"errors"`)
}

func (d documentedTour) records() {
	const dryRun = `{"since":"2000-01-01T00:00:00Z","only":"failed","dry_run":true}`
	d.call("POST T/subscriptions/{id}/replay", "billing", dryRun, 200)
	d.call("POST /v1/replays", "", dryRun, 200)
	d.call("PUT T", "", documentedExample, 200)
	d.call("PUT T", "", `{"emails":["nobody"]}`, 422)
	for _, list := range []string{
		"T/replays", "T/usage?since=2000-01-01", "/v1/usage", "T/audit", "/v1/audit", "/v1/events?tag=order:1042", "/v1/deliveries?id=1042",
		"T/events?tag=order:1042", "T/deliveries?event_type=a",
	} {
		d.call("GET "+list, "", "", 200).Want(200, `"data":[{`)
	}
	notices := testkit.Decode[struct {
		Data []any `json:"data"`
	}]
	var all []any
	testkit.Eventually(d.t, "a notice", func() bool {
		all = notices(d.service.Call("GET", "/v1/tenants/_pombo/feed", "")).Data
		return len(all) > 0
	})
	schemas := loadOpenAPI(d.t).child("components", "schemas")
	for _, notice := range all {
		schemas.child("Notice").wantFits("a notice", notice)
	}
}

func (d documentedTour) endings() {
	for _, call := range []string{"GET /v1/tenants?search=ac", "GET /healthz", "GET /readyz", "GET /metrics", "GET /openapi.yaml"} {
		d.call(call, "", "", 200)
	}
	d.call("DELETE T/subscriptions/{id}", "billing", "", 204)
	d.call("DELETE T", "", "", 202)
}

func (d documentedTour) overQuota(receiver *testkit.Receiver) {
	d.service = testkit.Start(d.t, "--in-memory", "--tenant-backlog", "1KiB")
	d.service.Subscribe("acme", receiver.URL, `"paused":true`)
	const event = `{"type":"a","data":1}`
	testkit.Eventually(d.t, "the quota", func() bool { return d.service.Call("POST", "/v1/tenants/acme/events", event).Status == 429 })
	d.call("POST T/events", "", event, 429)
	d.call("POST T/events/batch", "", `{"events":[`+event+`]}`, 429)
	d.call("POST /v1/events", "", `{"events":[{"tenant":"acme",`+event[1:]+`]}`, 429)
}

func (d documentedTour) commonErrors() {
	stranger, publisher := d, d
	stranger.service = d.service.As("")
	publisher.service = d.service.As(testkit.Must(d.service.CreateKey(d.t.Context(), "p", client.Publisher))(d.t).Key)
	for name, operation := range d.operations {
		hasBody := operation.child("requestBody").value != nil
		if operation.child("security").value == nil {
			stranger.call(name, "x", "", 401)
			if !strings.HasPrefix(operation.child("operationId").text(), "publish") {
				publisher.call(name, "x", "", 403)
			}
		}
		if hasBody {
			d.call(name, "x", "{", 400)
		}
		if operation.child("responses", "404").value != nil {
			body := ""
			if hasBody {
				body = documentedExample
			}
			d.call(name, "absent", body, 404)
		}
	}
}

package contract

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/testkit"
)

// A refusal's request is a method and a path, in which T is the tenant and S its subscription.
type refusal struct {
	request, body string
	status        int
	detail        string
}

func (a *tenant) wantRefused(refusals []refusal) {
	type problem struct {
		Type   string `json:"type"`
		Title  string `json:"title"`
		Status int    `json:"status"`
		Detail string `json:"detail"`
	}
	for _, r := range refusals {
		method, path, _ := strings.Cut(strings.Replace(r.request, " S", " T/subscriptions/"+a.sub.ID, 1), " ")
		if rest, found := strings.CutPrefix(path, "T"); found {
			path = "/v1/tenants/" + a.name + rest
		}
		response := a.pombo.Call(method, path, r.body)
		got := testkit.Decode[problem](response)
		if response.Status != r.status || got != (problem{"about:blank", http.StatusText(r.status), r.status, got.Detail}) ||
			!strings.Contains(got.Detail, r.detail) || len(got.Detail) > 500 || response.Header.Get("Content-Type") != "application/problem+json" {
			a.t.Errorf("%.100s %.100s: got %d %.600s, want %d and %q", r.request, r.body, response.Status, response.Body, r.status, r.detail)
		}
	}
}

func long(bytes int) string { return strings.Repeat("x", bytes) }

func TestABadEventIsRefusedAndNotStored(t *testing.T) {
	acme := start(t)
	const one, batch = "POST T/events", "POST T/events/batch"
	with := func(member string) string { return `{"type":"a","data":1,` + member + `}` }
	data := func(value string) string { return `{"type":"a","data":` + value + `}` }
	nested := func(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }
	acme.wantRefused([]refusal{
		{one, ``, 400, "empty"},
		{one, `type=a&data=1`, 400, "not JSON"},
		{one, `{"type":"a","data":{"a":1,}}`, 400, "at byte"},
		{one, data(`1`) + data(`2`), 400, "not JSON"},
		{one, data(`NaN`), 400, "not JSON"},
		{one, data("\"caf\xe9\""), 400, "UTF-8"},
		{one, `[]`, 422, "must be a JSON object"},
		{one, `{"type":"a"}`, 422, "data: is required"},
		{one, `{"data":1}`, 422, "type: is required"},
		{one, `{"Type":"a","data":1}`, 422, "Type: unknown field"},
		{one, `{"type":7,"data":1}`, 422, "type: must be a string"},
		{one, `{"type":"a b","data":1}`, 422, "type: "},
		{one, `{"type":"` + long(201) + `","data":1}`, 422, "1 to 200"},
		{one, with(`"id":""`), 422, "id: "},
		{one, with(`"id":"a.b"`), 422, "id: "},
		{one, with(`"id":"` + long(129) + `"`), 422, "1 to 128"},
		{one, with(`"timestamp":"2027-01-02T10:00:00"`), 422, "has no zone"},
		{one, with(`"timestamp":1798900000`), 422, "timestamp: must be a time"},
		{one, with(`"ordering_key":"` + long(257) + `"`), 422, "ordering_key: "},
		{one, with(`"deliver_at":` + quoted(time.Now().Add(31*24*time.Hour))), 422, "30 days"},
		{one, with(`"deliver_at":"9999-12-31T23:59:59Z"`), 422, "30 days"},
		{one, data(nested(129)), 422, "128 levels"},
		{one, data(nested(100_000)), 422, "128 levels"},
		{one, data(`"` + long(1<<20-1) + `"`), 413, "--max-event-bytes"},
		{one, data(`"` + long(1<<20+100<<10) + `"`), 413, "too large"},
		{"POST /v1/tenants/a%2Fb/events", data(`1`), 422, "tenant: "},
		{"POST /v1/tenants/%7Ba%7D/events", data(`1`), 422, "tenant: "},
		{"POST /v1/tenants/" + long(129) + "/events", data(`1`), 422, "1 to 128"},
		{batch, `{"events":[]}`, 422, "events: is required"},
		{batch, `{"events":{}}`, 422, "events: must be a list"},
		{batch, `[` + data(`1`) + `]`, 422, "must be a JSON object"},
		{batch, batchOf(slices.Repeat([]string{data(`1`)}, 1001)...), 413, "1000 events at most"},
	})
	same(t, "the tenants", idsIn(acme.pombo.Call("GET", "/v1/tenants", "")), nil)

	longest := acme.neighbour("A.b_c:d@e-" + long(118))
	longest.subscribe()
	id := longest.pombo.Publish(longest.name, "A.b_c:d/e-"+long(190), "1", `"id":"A_b:c@d-`+long(120)+`"`, `"ordering_key":"`+long(256)+`"`)
	same(t, "the longest names", summaryOf(longest.awaitEnd(id)), "succeeded after 1")
}

func TestABadSubscriptionIsRefusedAndNotStored(t *testing.T) {
	acme := start(t, "--max-subscriptions", "2")
	url := acme.endpoint.URL
	acme.subscribe()
	before := acme.subscription()
	var refusals []refusal
	for member, detail := range map[string]string{
		`"eventTypes":["a"]`:                    "eventTypes: unknown field; the fields are url,",
		`"event_types":"a"`:                     "event_types: must be a list",
		`"event_types":["a","*. paid"]`:         "event_types[1]",
		`"event_types":[""]`:                    "event_types[0]: ",
		`"filter":"data.a >\n && 1"`:            "filter: line 2, column 2",
		`"filter":"amount > 1"`:                 "undeclared reference to 'amount'",
		`"filter":"1 + 1"`:                      "true or false",
		`"filter":"` + long(1000) + `"`:         "filter: line 1",
		`"body":"xml"`:                          "body: ",
		`"ordered":"yes"`:                       "ordered: must be true or false",
		`"ordered":true,"ordered":false`:        "ordered: is given twice",
		`"max_in_flight":0`:                     "max_in_flight: must be 1 to 256",
		`"max_in_flight":257`:                   "max_in_flight: must be 1 to 256",
		`"max_in_flight":1.5`:                   "max_in_flight: must be a whole number",
		`"rate_limit":-1`:                       "rate_limit: ",
		`"rate_limit":1e999`:                    "rate_limit: ",
		`"timeout":"61s"`:                       "timeout: ",
		`"timeout":30`:                          "timeout: must be a duration",
		`"timeout":"30"`:                        "a number and a unit",
		`"retry_schedule":["1s","999ms"]`:       "retry_schedule[1]: must be 1s to 24h",
		`"retry_schedule":["25h"]`:              "retry_schedule[0]: must be 1s to 24h",
		`"retry_statuses":[410]`:                "retry_statuses[0]: ",
		`"success_statuses":[302,200]`:          "success_statuses[1]: must be a 3xx status",
		`"headers":{"webhook-id":"a"}`:          "is the sender's to set",
		`"headers":{"Host":"a"}`:                "is the sender's to set",
		`"headers":{"A: b\r\nC":"d"}`:           "not a header name",
		`"headers":{"A":"b\r\nC: d"}`:           "line break",
		`"headers":{"a":"1","A":"2"}`:           "twice",
		`"metadata":{"a":1}`:                    "metadata.a: must be a string",
		`"metadata":{"a":"` + long(4096) + `"}`: "metadata: ",
		`"description":"` + long(1025) + `"`:    "description: ",
		`"retry_schedule":[` + steps(21) + `]`:  "20 steps",
	} {
		refusals = append(refusals,
			refusal{"POST T/subscriptions", `{"url":"` + url + `",` + member + `}`, 422, detail}, refusal{"PATCH S", `{` + member + `}`, 422, detail})
	}
	acme.wantRefused(append(refusals, []refusal{
		{"POST T/subscriptions", `{}`, 422, "url: is required"},
		{"POST T/subscriptions", `{"url":"` + url + `","id":"a/b"}`, 422, "id: "},
		{"POST T/subscriptions", `{"url":"` + url + `","secret":"` + long(15) + `"}`, 422, "16 to 256"},
		{"PATCH S", `{"url":null}`, 422, "url: is required"},
		{"PATCH S", `{"url":"` + strings.Replace(url, "//", "//me:pw@", 1) + `","auth":{"type":"basic","username":"a"}}`, 422, "give one of them"},
		{"PATCH S", `{"url":"` + url + "/" + long(2048-len(url)) + `"}`, 422, "2048"},
		{"PATCH S", `{"secret":"` + long(16) + `"}`, 422, "secret: unknown field"},
		{"POST S/secret/rotate", `{"secret":"` + long(257) + `"}`, 422, "16 to 256"},
		{"POST S/secret/rotate", `{"grace":"-1h"}`, 422, "grace: "},
		{"POST S/pause", `{"until":"2030-01-01T00:00:00Z"}`, 422, "until: unknown field"},
	}...))
	same(t, "the subscription", acme.subscription(), before)
	same(t, "the subscriptions", idsIn(acme.call("GET", "/subscriptions", "")), []string{before.ID})

	acme.pombo.Subscribe("acme", url+"/"+long(2047-len(url)), `"max_in_flight":256`, `"timeout":"60s"`, `"retry_schedule":[`+steps(20)+`]`)
	acme.wantRefused([]refusal{{"POST T/subscriptions", `{"url":"` + url + `"}`, 422, "--max-subscriptions"}})
}

func steps(count int) string { return strings.Join(slices.Repeat([]string{`"24h"`}, count), ",") }

func TestOtherBadCallsAreRefused(t *testing.T) {
	acme := start(t)
	acme.subscribe()
	refusals := []refusal{
		{"GET /v1/nothing", "", 404, "/openapi.yaml"},
		{"POST //v1/tenants/acme/events", "{}", 404, "/openapi.yaml"},
		{"PUT T/events", "{}", 405, "GET, POST"},
		{"GET T/events/none", "", 404, "no event"},
		{"GET T/deliveries/none", "", 404, "no delivery"},
		{"POST T/deliveries/none/replay", "", 404, "no delivery"},
		{"GET T/replays/erase", "", 404, "no replay"},
		{"DELETE /v1/keys/none", "", 404, "no key"},
		{"DELETE /v1/event-types/none", "", 404, "no event type"},
		{"GET T/events?kind=a", "", 422, "unknown parameter"},
		{"GET T/events?type=a&type=b", "", 422, "twice"},
		{"GET T/events?since=yesterday", "", 422, "since: "},
		{"GET T/deliveries?until=2027-01-02", "", 422, "until: "},
		{"GET T/deliveries?status=FAILED", "", 422, "status: "},
		{"GET T/feed?limit=1001", "", 422, "1 to 1000"},
		{"GET T/feed?wait=31s", "", 422, "30s"},
		{"GET T/feed?cursor=zzz", "", 422, "cursor: "},
		{"POST S/replay", "", 422, "since: is required"},
		{"POST S/replay", `{"since":` + longAgo + `,"until":` + longAgo + `}`, 422, "until: "},
		{"POST S/resume", `{"since":` + longAgo + `}`, 422, "replay_since"},
		{"POST S/test", `{"type":"a b"}`, 422, "type: "},
		{"POST T/tokens", `{"expires_in":"0s"}`, 422, "expires_in: "},
		{"POST T/tokens", `{"expires_in":"213504d"}`, 422, "expires_in: "},
		{"POST /v1/keys", `{"name":"a","role":"tenant"}`, 422, "role: "},
		{"POST /v1/keys", `{"role":"admin"}`, 422, "name: "},
		{"PUT /v1/event-types/a%20b", `{}`, 422, "name: "},
		{"PUT /v1/event-types/a", `{"schema":{"type":"text"}}`, 422, "schema.type: "},
	}
	for _, list := range []string{"T/events", "T/deliveries", "T/subscriptions", "T/tokens", "/v1/keys", "/v1/tenants", "/v1/event-types"} {
		for _, query := range []string{"limit=251", "limit=0", "limit=ten", "cursor=zzz"} {
			name, _, _ := strings.Cut(query, "=")
			refusals = append(refusals, refusal{fmt.Sprintf("GET %s?%s", list, query), "", 422, name + ": "})
		}
	}
	acme.wantRefused(refusals)
	same(t, "Allow", acme.call("PUT", "/events", "").Header.Get("Allow"), "GET, POST")
}

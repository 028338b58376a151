package api_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/gorilla/mux"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/api"
	"github.com/pombo/pombo/internal/testkit"
)

func TestOpenAPIIsValid(t *testing.T) {
	document := testkit.Must(openapi3.NewLoader().LoadFromData(api.OpenAPI))(t)
	if err := document.Validate(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestOpenAPIHasEveryRouteAndNoOther(t *testing.T) {
	var routes []string
	_ = api.NewRouter(api.Services{}).Walk(func(route *mux.Route, _ *mux.Router, _ []*mux.Route) error {
		template := strings.ReplaceAll(testkit.Must(route.GetPathTemplate())(t), ":.+}", "}")
		routes = append(routes, testkit.Must(route.GetMethods())(t)[0]+" "+template)
		return nil
	})
	slices.Sort(routes)
	if documented := slices.Sorted(maps.Keys(loadOpenAPI(t).operations())); !slices.Equal(documented, routes) {
		t.Errorf("the document has\n%s\n\nand the router has\n%s", strings.Join(documented, "\n"), strings.Join(routes, "\n"))
	}
}

func TestOpenAPIExamplesFitTheirSchemas(t *testing.T) {
	checked := 0
	for node := range loadOpenAPI(t).descendants() {
		example, isInside := node.child("example"), strings.Contains(node.pointer, "/example") || strings.HasSuffix(node.pointer, "/properties")
		if example.value != nil && !isInside {
			node.child("schema").wantFits(node.pointer, example.value)
			checked++
		}
		for _, example := range node.child("examples").children() {
			node.wantFits(node.pointer, example.value)
		}
	}
	if checked == 0 {
		t.Error("found no examples")
	}
}

// Each call names its parameters when it refuses an unknown one.
func TestOpenAPIHasEveryQueryParameter(t *testing.T) {
	t.Parallel()
	tour := newDocumentedTour(t)
	for name, operation := range tour.operations {
		if operation.child("security").value != nil {
			continue
		}
		var documented []string
		for _, parameter := range operation.child("parameters").children() {
			if parameter = parameter.resolved(); parameter.child("in").text() == "query" {
				documented = append(documented, parameter.child("name").text())
			}
		}
		detail := testkit.Decode[map[string]any](tour.call(name+"?misspelt=1", "x", "", 422))["detail"].(string)
		_, list, _ := strings.Cut(detail, "the parameters are ")
		taken := strings.Fields(strings.ReplaceAll(list, ",", ""))
		if !slices.Equal(slices.Sorted(slices.Values(documented)), slices.Sorted(slices.Values(taken))) {
			t.Errorf("%s: the document has %q, and the service takes %q", name, documented, taken)
		}
	}
}

// documentedTour makes calls, and holds each request and answer against the document.
type documentedTour struct {
	t          *testing.T
	service    *testkit.Service
	operations map[string]docNode
	seen       map[string]bool // an operation's name and a status
}

func newDocumentedTour(t *testing.T) documentedTour {
	return documentedTour{t, testkit.Start(t), loadOpenAPI(t).operations(), map[string]bool{}}
}

const documentedExample = "the document's example"

// call makes a call such as "GET T/events/{id}?limit=1", which must get the status.
func (d documentedTour) call(call, id, body string, status int) testkit.Response {
	d.t.Helper()
	call = strings.Replace(call, " T", " /v1/tenants/{tenant}", 1)
	name, _, _ := strings.Cut(call, "?")
	operation := d.operations[name]
	if body == documentedExample {
		body = string(testkit.Must(json.Marshal(operation.child("requestBody", "content", "application/json", "example").value))(d.t))
	}
	if status < 300 && (body != "" || operation.child("requestBody", "required").value == true) {
		operation.child("requestBody").wantContent("the request of "+name, http.Header{"Content-Type": {"application/json"}}, body)
	}

	method, path, _ := strings.Cut(call, " ")
	path = strings.NewReplacer("{tenant}", "acme", "{id}", url.PathEscape(id), "{name}", url.PathEscape(id)).Replace(path)
	response := d.service.Call(method, path, body).Want(status)
	documented := operation.child("responses", strconv.Itoa(status))
	if documented.value == nil && status >= 400 {
		documented = operation.child("responses", "default")
	}
	if documented.value == nil {
		d.t.Fatalf("%s: %d is not in the document", name, status)
	}
	documented.resolved().wantContent(name, response.Header, response.Body)
	d.seen[name+" "+strconv.Itoa(status)] = true
	return response
}

func (d documentedTour) create(call, id, body string, status int) string {
	d.t.Helper()
	return testkit.Decode[struct {
		ID string `json:"id"`
	}](d.call(call, id, body, status)).ID
}

func TestOpenAPIDescribesRealAnswers(t *testing.T) {
	t.Parallel()
	tour, receiver := newDocumentedTour(t), testkit.NewReceiver(t)
	tour.catalogAndAccess()
	tour.subscriptions(receiver)
	tour.events()
	tour.deliveries(receiver)
	tour.service.AwaitIdle("acme")
	tour.endings()
	tour.overQuota(receiver)
	tour.commonErrors()

	for name, operation := range tour.operations {
		for status := range operation.child("responses").children() {
			if status != "default" && !tour.seen[name+" "+status] {
				t.Errorf("%s: the document has %s, and no call got it", name, status)
			}
		}
	}

	webhook := loadOpenAPI(t).child("webhooks", "event", "post")
	for _, request := range receiver.Await(1) {
		webhook.child("requestBody").wantContent("a webhook", request.Header, request.Body)
		for _, header := range webhook.child("parameters").children() {
			header.child("schema").wantFits(header.child("name").text(), request.Header.Get(header.child("name").text()))
		}
	}
}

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
	}
	for status, event := range map[int]string{
		409: `{"id":"invoice-1042-paid","type":"a","data":1}`,
		413: `{"type":"a","data":"` + strings.Repeat("x", 1<<20) + `"}`,
		422: `{"type":"invoice.paid","data":1}`,
	} {
		d.call("POST T/events", "", event, status)
		d.call("POST T/events/batch", "", `{"events":[`+event+`]}`, status)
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

	d.call("POST T/subscriptions/{id}/resume", "billing", strings.Replace(since, "since", "replay_since", 1), 200).Want(200, "replay_id")
	d.call("GET T/replays/{id}", d.create("POST T/subscriptions/{id}/replay", "billing", since, 202), "", 200)
	d.service.AwaitStatus("acme", "invoice-1042-paid", client.Succeeded)
	d.call("GET T/deliveries", "", "", 200)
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

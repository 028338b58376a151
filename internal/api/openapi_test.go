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

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/gorilla/mux"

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
	headers    []string        // of each request, as names and values
}

func newDocumentedTour(t *testing.T) documentedTour {
	return documentedTour{t, testkit.Start(t), loadOpenAPI(t).operations(), map[string]bool{}, nil}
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
	response := d.service.Call(method, path, body, d.headers...).Want(status)
	documented := operation.child("responses", strconv.Itoa(status))
	if documented.value == nil && status >= 400 {
		documented = operation.child("responses", "default")
	}
	if documented.value == nil {
		d.t.Fatalf("%s: %d is not in the document", name, status)
	}
	documented.resolved().wantContent(name, response.Header, response.Body)
	if documented.resolved().child("headers", "ETag").value != nil && response.Header.Get("ETag") == "" {
		d.t.Errorf("%s: the document has an ETag, and the answer has none", name)
	}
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
	tour.signingProfiles()
	tour.conditionalChanges()
	tour.shapes(receiver)
	tour.records()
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
			name := header.child("name").text()
			if value := request.Header.Get(name); value != "" || header.child("required").value == true {
				header.child("schema").wantFits(name, value)
			}
		}
	}
}

package app_test

import (
	"encoding/hex"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

func gauge(node *testkit.Service, name string) float64 { return node.Metrics()[name] }

func TestMetricsCountAndTheirLabelsAreBounded(t *testing.T) {
	node := newFleet(t).start("--max-database-size", "64MiB", "--retry-schedule", "1h", "--breaker-threshold", "1")
	use := func(tenant string, status int) {
		node.Subscribe(tenant, testkit.NewReceiver(t, status).URL+"/?token=hidden")
		node.AwaitDelivery(tenant, node.Publish(tenant, tenant+".note", "1"), func(d client.Delivery) bool { return d.AttemptCount == 1 })
		node.Call("GET", "/v1/"+tenant, "").Want(http.StatusNotFound)
	}
	use("first", http.StatusOK)
	before := slices.Sorted(maps.Keys(node.Metrics()))
	use("second", http.StatusBadRequest)
	use("third", http.StatusBadGateway)

	samples := node.Metrics()
	if after := slices.Sorted(maps.Keys(samples)); !slices.Equal(before, after) {
		t.Errorf("more tenants changed the series from %v to %v", before, after)
	}
	for name, want := range map[string]float64{
		`pombo_attempts_total{outcome="succeeded"}`: 1, `pombo_attempts_total{outcome="failed"}`: 1, `pombo_attempts_total{outcome="retry"}`: 1,
		`pombo_api_errors_total{status="404"}`: 3, "pombo_events_accepted_total": 3, "pombo_delivery_latency_seconds_count": 3,
		"pombo_deliveries_pending": 1, "pombo_breakers_open": 1, "pombo_subscriptions": 3,
		"pombo_database_limit_bytes": 64 << 20, "pombo_store_up": 1, "pombo_queue_up": 1, "pombo_nodes": 1,
	} {
		if samples[name] != want {
			t.Errorf("%s is %v, want %v", name, samples[name], want)
		}
	}
	node.As("").Call("GET", "/metrics", "").Want(http.StatusUnauthorized)
}

func TestTheDocsNameExactlyTheMetricsThatExist(t *testing.T) {
	node := startWithOutbox(t)
	names := regexp.MustCompile(`\bpombo_[a-z_]+`)
	served := node.Call("GET", "/metrics", "").Body
	for _, name := range names.FindAllString(page(t, "alerts.yml")+page(t, "operations.md"), -1) {
		if !strings.Contains(served, name) {
			t.Errorf("the docs name %s, which no node serves", name)
		}
	}
	for _, match := range regexp.MustCompile(`# TYPE (pombo_\w+)`).FindAllStringSubmatch(served, -1) {
		if !strings.Contains(page(t, "operations.md"), match[1]) {
			t.Errorf("docs/operations.md lacks %s", match[1])
		}
	}
}

func TestATraceRunsFromThePublisherToEachAttempt(t *testing.T) {
	f, spans := newFleet(t), testkit.NewReceiver(t)
	api := f.start("--role", "api", "--otlp-endpoint", spans.URL)
	worker := f.start("--role", "worker", "--otlp-endpoint", spans.URL, "--retry-schedule", "1s")
	api.Subscribe("acme", testkit.NewReceiver(t, 503, 200).URL+"/?token=hidden")
	const traceID, callerID = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
	api.Call("POST", "/v1/tenants/acme/events", `{"id":"traced","type":"note","data":"hidden"}`,
		"Traceparent", "00-"+traceID+"-"+callerID+"-01").Want(http.StatusAccepted)
	api.AwaitStatus("acme", "traced", client.Succeeded)
	api.App.Close()
	worker.App.Close()

	var got []string
	names := map[string]string{callerID: "the caller"}
	for _, span := range exported(t, spans) {
		names[hex.EncodeToString(span.SpanId)] = span.Name
	}
	for _, span := range exported(t, spans) {
		got = append(got, fmt.Sprintf("%x: %s under %s, %v", span.TraceId, span.Name, names[hex.EncodeToString(span.ParentSpanId)], span.Status.Code))
		if strings.Contains(span.String(), "hidden") {
			t.Errorf("a span holds the data or the URL: %v", span)
		}
	}
	want := []string{
		traceID + ": attempt under publish, STATUS_CODE_ERROR",
		traceID + ": attempt under publish, STATUS_CODE_UNSET",
		traceID + ": publish under the caller, STATUS_CODE_UNSET",
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got the spans %q, want %q", got, want)
	}
}

func exported(t *testing.T, to *testkit.Receiver) (spans []*trace.Span) {
	for _, request := range to.Requests() {
		var export collector.ExportTraceServiceRequest
		if err := proto.Unmarshal([]byte(request.Body), &export); err != nil || request.URL.Path != "/v1/traces" {
			t.Fatalf("an export to %s: %v", request.URL, err)
		}
		spans = append(spans, export.ResourceSpans[0].ScopeSpans[0].Spans...)
	}
	return spans
}

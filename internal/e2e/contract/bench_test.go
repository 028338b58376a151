package contract

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

const (
	storedEvents = 500_000
	commonTypes  = 20
	benchTenant  = "/v1/tenants/acme/"
)

// landmarks are places deep in the stored history.
type landmarks struct {
	middle client.Receipt
	feed   string // a cursor at middle
}

// BenchmarkLists reads pages of one tenant's 500,000 events and as many
// deliveries over HTTP. With POMBO_TEST_DATABASE=postgres they are in PostgreSQL:
//
//	go test ./internal/e2e/contract -run '^$' -bench Lists -benchtime 50x -timeout 1h
func BenchmarkLists(b *testing.B) {
	pombo := testkit.Start(b, "--log-level", "warn")
	readPages(b, pombo, fill(b, pombo))
}

// fill gives each event one delivery. One in 2,000 fails, and as many stay pending.
func fill(b *testing.B, pombo *testkit.Service) (deep landmarks) {
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/reject" {
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	defer endpoint.Close()
	pombo.Subscribe("acme", endpoint.URL+"/reject", `"id":"rare"`, `"event_types":["rare"]`)
	pombo.Subscribe("acme", endpoint.URL, `"id":"prefix"`, `"event_types":["waiting*"]`, `"paused":true`)
	for i := range commonTypes {
		pombo.Subscribe("acme", endpoint.URL, fmt.Sprintf(`"id":"common%d","event_types":["common%[1]d"]`, i))
	}
	for batch := range storedEvents / 1000 {
		events := make([]string, 1000)
		for i := range events {
			eventType := fmt.Sprint("common", i%commonTypes)
			if i == 0 {
				eventType = []string{"rare", "waiting"}[batch%2]
			}
			events[i] = fmt.Sprintf(`{"type":%q,"data":{"note":%q}}`, eventType, long(200))
		}
		pombo.Call("POST", benchTenant+"events/batch", batchOf(events...)).Want(202)
		testkit.Eventually(b, "the batch to be sent", func() bool { return testkit.Must(pombo.Tenant("acme").Summary(b.Context()))(b).Pending < 2000 })
		if batch == storedEvents/2000 {
			deep.middle = testkit.Decode[client.Receipt](pombo.Call("POST", benchTenant+"events", events[1]))
			deep.feed = testkit.Decode[page](pombo.Call("GET", benchTenant+"feed?cursor=now", "")).NextCursor
		}
	}
	testkit.Eventually(b, "the rest to be sent", func() bool {
		return testkit.Must(pombo.Tenant("acme").Summary(b.Context()))(b).Pending == storedEvents/2000
	})
	return deep
}

func readPages(b *testing.B, pombo *testkit.Service, deep landmarks) {
	middle := deep.middle.Timestamp.Format(time.RFC3339Nano)
	cursors := map[string]string{"feed": deep.feed}
	for _, list := range []string{"events", "deliveries"} {
		cursors[list] = testkit.Decode[page](pombo.Call("GET", benchTenant+list+"?until="+middle, "")).NextCursor
	}
	values := strings.NewReplacer("MIDDLE", middle, "EVENT", deep.middle.ID)
	for _, query := range []string{
		"events?", "events?type=common7", "events?type=rare", "events?until=MIDDLE", "events?since=2020-01-01T00:00:00Z",
		"deliveries?", "deliveries?status=succeeded", "deliveries?status=failed", "deliveries?status=pending", "deliveries?status=canceled",
		"deliveries?subscription_id=common7", "deliveries?subscription_id=rare", "deliveries?subscription_id=common7&status=failed",
		"deliveries?event_id=EVENT", "deliveries?until=MIDDLE", "deliveries?status=failed&since=MIDDLE",
		"feed?", "feed?type=rare", "feed?subscription_id=common7", "feed?subscription_id=rare", "feed?subscription_id=prefix",
	} {
		list, _, _ := strings.Cut(query, "?")
		for i, cursor := range []string{"", cursors[list]} {
			b.Run(query+[]string{"/first", "/deep"}[i], func(b *testing.B) {
				readPage(b, pombo.In(b), benchTenant+values.Replace(query)+"&cursor="+cursor)
			})
		}
	}
}

func readPage(b *testing.B, pombo *testkit.Service, path string) {
	var took []time.Duration
	var response testkit.Response
	for b.Loop() {
		began := time.Now()
		response = pombo.Call("GET", path, "").Want(200)
		took = append(took, time.Since(began))
	}
	slices.Sort(took)
	b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(float64(len(idsIn(response))), "items")
}

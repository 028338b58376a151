package bench

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A recorder notes each request, and answers 200 unless it has a handler to pass it to.
type recorder struct {
	next http.Handler

	mu       sync.Mutex
	requests []request
}

type request struct{ call, body string }

func (r *recorder) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, err := readBody(req)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.mu.Lock()
	r.requests = append(r.requests, request{req.Method + " " + req.URL.Path, string(body)})
	r.mu.Unlock()
	if r.next != nil {
		req.Body = io.NopCloser(strings.NewReader(string(body)))
		r.next.ServeHTTP(w, req)
	}
}

func TestDriversSpeakTheirAPI(t *testing.T) {
	tests := []struct {
		name, driver string
		subscription subscription
		events       []event
		want         []request
	}{
		{
			"pombo", pomboDriver, subscription{URL: "U"}, []event{{data: []byte("1")}},
			[]request{
				{"POST /v1/tenants/acme/subscriptions", `{"url":"U"}`},
				{"POST /v1/tenants/acme/events", `{"type":"order.paid","data":1}`},
			},
		},
		{
			"pombo with every feature", pomboDriver, subscription{URL: "U", Ordered: true, Filter: shardFilter(7)},
			[]event{{data: []byte("1"), orderingKey: "a"}, {data: []byte("2"), orderingKey: "b"}},
			[]request{
				{"POST /v1/tenants/acme/subscriptions", `{"url":"U","ordered":true,"filter":"data.shard == \"7\""}`},
				{"POST /v1/tenants/acme/events/batch", `{"events":[` +
					`{"type":"order.paid","ordering_key":"a","data":1},{"type":"order.paid","ordering_key":"b","data":2}]}`},
			},
		},
		{
			"Outpost", outpostDriver, subscription{URL: "U"}, []event{{data: []byte("1")}},
			[]request{
				{"PUT /api/v1/tenants/acme", `{}`},
				{"POST /api/v1/tenants/acme/destinations", `{"type":"webhook","topics":["*"],"config":{"url":"U"}}`},
				{"POST /api/v1/publish", `{"tenant_id":"acme","topic":"order.paid","eligible_for_retry":true,"data":1}`},
			},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var got recorder
			server := httptest.NewServer(&got)
			defer server.Close()
			sender, err := newSender(target{Driver: tt.driver, URL: server.URL + "/"}, workloadOf(t, ""), server.Client())
			if err != nil {
				t.Fatal(err)
			}
			if err := sender.subscribe(t.Context(), "acme", []subscription{tt.subscription}); err != nil {
				t.Fatal(err)
			}
			if err := sender.publish(t.Context(), "acme", tt.events); err != nil {
				t.Fatal(err)
			}
			if !slices.Equal(got.requests, tt.want) {
				t.Errorf("got  %v\nwant %v", got.requests, tt.want)
			}
		})
	}
}

package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pombo/pombo/delivery"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/subscriptions"
)

// BenchmarkPages gets each page over HTTP from a store with 10,000 tenants and
// 500,000 events. The tenant whose pages they are has had 100,000 delivered, one
// in a hundred to a refusal; the other events wait behind paused subscriptions.
func BenchmarkPages(b *testing.B) {
	s := testkit.Start(b, "--log-level", "error")
	var requests atomic.Int64
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1)%100 == 0 {
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	b.Cleanup(endpoint.Close)
	named := newThings(b, s, endpoint.URL, "{}")
	s.Subscribe("acme", endpoint.URL, `"id":"all"`)
	fill(b, s, endpoint.URL)

	paths := []string{"/?window=24h", "/tenants?search=t-99", "/tenants/{tenant}/subscriptions/all", "/tenants/{tenant}/deliveries?status=failed"}
	for _, r := range routes(b) {
		if r.method == "GET" && !strings.HasPrefix(r.pattern, "/portal/") { // the portal's pages are the tenant's
			paths = append(paths, r.pattern)
		}
	}
	v := signIn(b, s, testkit.AdminKey)
	for _, path := range paths {
		b.Run(strings.ReplaceAll(path, "/", " "), func(b *testing.B) {
			fastest := time.Hour // says most on a machine that has other work
			for v.t = b; b.Loop(); {
				start := time.Now()
				if got := v.get(named.Replace(path)); got.StatusCode != http.StatusOK {
					got.want(http.StatusOK)
				}
				fastest = min(fastest, time.Since(start))
			}
			b.ReportMetric(fastest.Seconds()*1000, "ms/fastest")
		})
	}
}

func fill(b *testing.B, s *testkit.Service, endpoint string) {
	services := s.App.Services
	publish := func(tenant string, count int) error {
		event := delivery.Draft{Type: "invoice.paid", Data: []byte(`{"invoice":"in_1042","amount":4900,"currency":"eur"}`)}
		_, err := services.Delivery.PublishBatch(b.Context(), tenant, slices.Repeat(delivery.Batch{event}, count))
		return err
	}
	var group errgroup.Group
	group.SetLimit(16)
	for i := range 10_000 {
		group.Go(func() error {
			tenant, paused := fmt.Sprint("tenant-", i), subscriptions.Change{URL: input.Given(endpoint), Paused: input.Given(true)}
			if _, _, err := services.Subscriptions.Create(b.Context(), tenant, subscriptions.Draft{Change: paused}); err != nil {
				return err
			}
			if err := publish(tenant, 40); err != nil {
				return err
			}
			return publish("acme", 10)
		})
	}
	if err := group.Wait(); err != nil {
		b.Fatal(err)
	}
	for testkit.Must(services.History.Tenant(b.Context(), "acme"))(b).Pending > 0 {
		time.Sleep(time.Second) // longer in all than a test's patience
	}
}

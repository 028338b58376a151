package contract

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/webhook"
)

var searched = flag.Int("searched", 5_000_000, "how many events BenchmarkSearch stores")

const searchedTenants = 10_000

// BenchmarkSearch reads the lists and searches that a support desk uses, over HTTP.
// With POMBO_TEST_DATABASE=postgres the events are in PostgreSQL:
//
//	go test ./internal/e2e/contract -run '^$' -bench Search -benchtime 30x -timeout 1h
func BenchmarkSearch(b *testing.B) {
	pombo := testkit.Start(b, "--log-level", "warn")
	for i := range searchedTenants {
		pombo.Subscribe(fmt.Sprint("t", i+1), "http://127.0.0.1:9/never-called", `"id":"main"`, `"paused":true`)
	}
	fillTenants(b, pombo.App.Stores.Store)

	middle := fmt.Sprint(*searched / 2)
	values := strings.NewReplacer("T/", "/v1/tenants/t1/", "ORDER", middle)
	for _, query := range []string{
		"/v1/events?", "/v1/events?id=id-ORDER", "/v1/events?tag=order:ORDER", "/v1/events?tag=region:eu", "/v1/events?status=failed",
		"/v1/deliveries?", "/v1/deliveries?id=id-ORDER", "/v1/deliveries?tag=order:ORDER", "/v1/deliveries?tag=region:eu", "/v1/deliveries?tag=region:eu&status=failed",
		"/v1/deliveries?status=succeeded", "/v1/deliveries?status=failed", "/v1/deliveries?status=pending", "/v1/deliveries?status=canceled",
		"T/events?tag=order:ORDER", "T/events?tag=region:eu", "T/deliveries?tag=region:eu", "T/deliveries?ordering_key=key", "T/deliveries?event_type=note",
		"T/replays", "T/usage", "T/audit", "/v1/usage", "/v1/audit", "/v1/tenants?search=t9999", "/v1/tenants?search=t",
	} {
		b.Run(query, func(b *testing.B) { readPage(b, pombo.In(b), values.Replace(query)) })
	}
}

// fillTenants goes to the store directly, since sending so many would take long. One delivery in 1,000 fails, and as many stay pending.
func fillTenants(b *testing.B, s *store.Store) {
	const perTenant, perCommit = 10, 5000
	var tenants []*webhook.Tenant
	for i := range searchedTenants {
		tenants = append(tenants, testkit.Must(s.Tenant(b.Context(), fmt.Sprint("t", i+1)))(b))
	}
	for number := 0; number < *searched; {
		var publications []*store.Publication
		for range perCommit / perTenant {
			tenant := tenants[number/perTenant%searchedTenants]
			p := &store.Publication{TenantID: tenant.ID, Version: tenant.Version}
			for range perTenant {
				e := &webhook.Event{CallerID: fmt.Sprint("id-", number), Type: "note", OrderingKey: "key", Tags: []string{fmt.Sprint("order:", number), "region:eu"}}
				e.SetData([]byte(`{"amount":1}`))
				p.Events, p.Matches, number = append(p.Events, e), append(p.Matches, []int{1}), number+1
			}
			publications = append(publications, p)
		}
		if err := s.Accept(publications...); err != nil {
			b.Fatal(err)
		}
		var progress store.Progress
		for i := range perCommit {
			result := &webhook.Result{Delivery: webhook.NewDelivery(publications[i/perTenant].Events[i%perTenant], 1), Status: webhook.Succeeded}
			if result.Attempts = []webhook.Attempt{{StartedAt: time.Now(), StatusCode: 200, Version: 1}}; i%1000 == 1 {
				result.Status, result.Reason = webhook.Failed, webhook.ReasonRejected
			}
			if i%1000 != 2 {
				progress.Results = append(progress.Results, result)
			}
		}
		same(b, "the results recorded", len(testkit.Must(s.Record(b.Context(), leaseOf(b, s), &progress))(b).Deliveries), len(progress.Results))
	}
}

// leaseOf returns a lease that the node holds, under which results count.
func leaseOf(b *testing.B, s *store.Store) (lease store.Lease) {
	same(b, "error", s.DB().Read(b.Context(), func(tx *sqldb.Tx) error {
		tx.Get("SELECT epoch FROM pombo_leases WHERE partition = 0").Scan(&lease.Epoch)
		return nil
	}), nil)
	return lease
}

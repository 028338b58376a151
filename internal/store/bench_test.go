package store

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// BenchmarkDelivery is the database's work for one delivery of a busy node: its share
// of an accept, the read before it is sent, and its share of a commit of results.
// It uses SQLite, or the empty database in POMBO_BENCH_DATABASE.
func BenchmarkDelivery(b *testing.B) {
	const tenants, acceptGroup, resultGroup = 100, 32, 384
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	ctx := b.Context()
	db, err := sqldb.Open(ctx, cmp.Or(os.Getenv("POMBO_BENCH_DATABASE"), filepath.Join(b.TempDir(), "pombo.db")))
	check(err)
	defer db.Close()
	s, err := Open(ctx, db, Config{})
	check(err)
	defer s.Close()
	_, err = s.Join(ctx, Node{ID: "one"}, 1)
	check(err)
	lease, _, err := s.Acquire(ctx, Partition{Of: 1})
	check(err)
	for id := range webhook.TenantID(tenants) {
		check(s.CreateTenant(ctx, fmt.Sprint("tenant", id)))
		check(s.SaveSubscription(ctx, SubscriptionChange{TenantID: id + 1, Status: webhook.Active}))
	}

	data, random := make([]byte, 700), rand.NewChaCha8([32]byte{})
	var group []*acceptance
	var progress Progress
	for b.Loop() {
		event := &webhook.Event{Type: "invoice.paid"}
		_, _ = random.Read(data)
		event.SetData(data)
		group = append(group, newAcceptance(webhook.TenantID(1+random.Uint64()%tenants), event))
		if len(group) < acceptGroup {
			continue
		}
		s.acceptGroup(ctx, group)
		var keys []webhook.DeliveryKey
		for _, p := range group {
			check(<-p.done)
			keys = append(keys, webhook.NewDelivery(p.publications[0].Events[0], 1).DeliveryKey)
		}
		current, err := s.Current(ctx, keys)
		check(err)
		for _, c := range current {
			progress.Results = append(progress.Results, &webhook.Result{Delivery: c.Delivery, Status: webhook.Succeeded, Attempts: []webhook.Attempt{{StartedAt: c.Position.UTC(), StatusCode: 200}}})
		}
		if group = nil; len(progress.Results) >= resultGroup {
			_, err = s.Record(ctx, lease, &progress)
			check(err)
			progress = Progress{}
		}
	}
}

func newAcceptance(tenant webhook.TenantID, event *webhook.Event) *acceptance {
	p := &Publication{TenantID: tenant, Version: 1, Events: []*webhook.Event{event}, Matches: [][]int{{1}}}
	return &acceptance{[]*Publication{p}, time.Now(), make(chan error, 1)}
}

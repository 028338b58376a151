package archive

import (
	"testing"

	"github.com/pombo/pombo/internal/store"
)

// BenchmarkArchive fills an archive with 1 KiB events, 2,000 an operation, and
// reads it. -benchtime 1500x makes 3,000,000.
func BenchmarkArchive(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) { benchmark(b, open(b, sqliteFile(b))) })
	b.Run("postgres", func(b *testing.B) { benchmark(b, open(b, postgresServer(b)(b))) })
}

func benchmark(b *testing.B, a *Archive) {
	const step, tenant = 2000, "tenant-7"
	ctx, events := b.Context(), 0
	b.Run("put", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			records := interleaved(events, step)
			b.StartTimer()
			put(b, a, records...)
			events += step
		}
		b.ReportMetric(float64(events)/b.Elapsed().Seconds(), "events/s")
		b.ReportMetric(float64(must(a.Stats(ctx)).Bytes)/float64(events), "disk-bytes/event")
	})

	last := store.LastDelivery(store.LastPosition)
	page := must(a.Events(ctx, store.EventQuery{Tenant: tenant, To: store.LastPosition, OldestFirst: true, Limit: 50}))
	for name, read := range map[string]func(){
		"page": func() { must(a.Load(ctx, tenant, page, store.Whole)) },
		"id":   func() { must(a.Positions(ctx, tenant, []string{"order-1"})) },
		"rare-type": func() {
			must(a.Events(ctx, store.EventQuery{Tenant: tenant, Type: "rare", To: store.LastPosition, Limit: 50}))
		},
		"deliveries": func() { must(a.Deliveries(ctx, store.DeliveryQuery{Tenant: tenant, Before: last, Limit: 50})) },
		"rare-subscription": func() {
			must(a.Deliveries(ctx, store.DeliveryQuery{Tenant: tenant, Subscription: "rare", Before: last, Limit: 50}))
		},
		"stats": func() { must(a.Stats(ctx)) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				read()
			}
		})
	}
}

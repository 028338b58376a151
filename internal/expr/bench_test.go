package expr

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const orderLine = `{"sku":"0123456789abcdef","name":"item 1234","quantity":3,"cents":123456}`

var order = []byte(`{"region":"eu","total":1250,"lines":[` + strings.Repeat(orderLine+",", 12) + orderLine + `]}`)

func mustFilter(b *testing.B, source string) *Filter {
	filter, err := CompileFilter(source)
	if err != nil {
		b.Fatal(err)
	}
	return filter
}

// BenchmarkFilters is what a tenant's filters add to the publishing of one event of 1 KiB.
func BenchmarkFilters(b *testing.B) {
	for _, c := range []struct {
		name, source string
		count        int
	}{
		{"one", `data.region == "eu"`, 1},
		{"a hundred", `data.region == "eu" && data.total > 1000`, 100},
		{"one with a loop", `data.lines.all(line, line.quantity > 0)`, 1},
		{"one with a fraction", `data.total * 1.2 > 100`, 1},
	} {
		b.Run(c.name, func(b *testing.B) {
			filter := mustFilter(b, c.source)
			for b.Loop() {
				event := &Event{Data: order}
				for range c.count {
					if match, err := filter.Matches(b.Context(), event); !match {
						b.Fatal(err)
					}
				}
			}
		})
	}
}

func BenchmarkTransforms(b *testing.B) {
	for name, source := range map[string]string{
		"pick":    `{"event": type, "id": id, "region": data.region, "total": data.total}`,
		"wrap":    `{"event": type, "payload": data}`,
		"text":    `"Order of " + string(data.total) + " in " + data.region.upperAscii()`,
		"reshape": `data.lines.map(line, {"sku": line.sku, "price": line.cents / 100})`,
	} {
		b.Run(name, func(b *testing.B) {
			compiled, err := CompileTransform(source)
			if err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				if _, err := compiled.JSON(b.Context(), &Event{ID: "e1", Type: "order.placed", Data: order}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkBesideHeavyFilters reports how late a quiet tenant's filter ends, counted
// from when its event was due, while another tenant runs a hundred endless ones.
func BenchmarkBesideHeavyFilters(b *testing.B) {
	heavy, light := mustFilter(b, `data.all(a, data == data)`), mustFilter(b, `data.region == "eu"`)
	numbers := []byte(listOf("1", 11_000, "1"))
	ctx, cancel := context.WithCancel(b.Context())
	var hogs sync.WaitGroup
	defer hogs.Wait()
	defer cancel()
	for range 100 {
		hogs.Go(func() {
			for ctx.Err() == nil {
				_, _ = heavy.Matches(ctx, &Event{Tenant: "busy", Data: numbers})
			}
		})
	}
	var delays []time.Duration
	for b.Loop() {
		due := time.Now().Add(time.Millisecond)
		<-time.After(time.Until(due))
		if match, err := light.Matches(ctx, &Event{Tenant: "quiet", Data: order}); !match {
			b.Fatal(err)
		}
		delays = append(delays, time.Since(due))
	}
	slices.Sort(delays)
	b.ReportMetric(float64(delays[len(delays)/2].Microseconds()), "µs-median")
	b.ReportMetric(float64(delays[len(delays)*99/100].Microseconds()), "µs-p99")
}

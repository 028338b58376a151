package store

import (
	"crypto/rand"
	"encoding/hex"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/testservers"
)

// BenchmarkDelivery is Redis's share of a delivery: its accept, its claim and
// its settling, in groups of the size that a busy node makes.
func BenchmarkDelivery(b *testing.B) {
	for _, shape := range []struct {
		name                     string
		tenants, fanOut, inGroup int
	}{{"spread", 100, 1, 25}, {"fan-out", 100, 10, 10}, {"hot", 1, 1, 25}} {
		b.Run(shape.name, func(b *testing.B) {
			s, tenants := storeWithLanes(b, shape.tenants, shape.fanOut)
			p, next := s.partitions[0], 0
			for b.Loop() {
				group := make([]*Publication, shape.inGroup)
				for i := range group {
					group[i], next = publicationFor(tenants[next%len(tenants)]), next+1
				}
				p.acceptAll(b.Context(), group)
				deliverAll(b, p, <-s.calls)
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(next*shape.fanOut), "µs/delivery")
		})
	}
}

func storeWithLanes(b *testing.B, count, lanes int) (*Store, []*Tenant) {
	client := redis.NewClient(&redis.Options{Addr: testservers.Redis(b, "--hash-max-ziplist-entries", "32", "--zset-max-ziplist-entries", "32").Addr})
	b.Cleanup(func() { _ = client.Close() })
	s, err := Open(b.Context(), client, Config{Timeout: time.Minute})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(s.Close)
	tenants := make([]*Tenant, count)
	for i := range tenants {
		t := &Tenant{Name: "tenant-" + strconv.Itoa(i)}
		for err == nil && len(t.Lanes) < lanes {
			limits := Limits{ID: "sub_" + rand.Text(), MaxInFlight: 32}
			if err = s.SaveLane(b.Context(), LaneChange{Lane: Lane{Tenant: t.Name}, Version: t.Version, Document: []byte("{}"), Limits: limits, Status: Active}); err == nil {
				t, err = s.TenantWithLanes(b.Context(), t.Name)
			}
		}
		tenants[i] = t
	}
	if err != nil {
		b.Fatal(err)
	}
	return s, tenants
}

func publicationFor(t *Tenant) *Publication {
	noise := make([]byte, 300)
	rand.Read(noise)
	event := &Event{Tenant: t.Name, Type: "invoice.paid"}
	event.SetData([]byte(strconv.Quote(hex.EncodeToString(noise))))
	for _, lane := range t.Lanes {
		event.Lanes = append(event.Lanes, lane.Number)
	}
	return &Publication{Tenant: t.Name, Version: t.Version, Events: []*Event{event}, deadline: time.Now().Add(time.Minute), done: make(chan error, 1)}
}

func deliverAll(b *testing.B, p *Partition, calls []Call) {
	for results := []*Result(nil); len(calls)+len(results) > 0; calls = nil {
		claims, err := p.NewTurn(results, calls, 1<<30).Take(b.Context())
		if err != nil {
			b.Fatal(err)
		}
		results = nil
		for _, claim := range claims {
			results = append(results, &Result{Claim: claim, Outcome: Succeeded, Attempt: &Attempt{StartedAt: claim.Taken, StatusCode: 200}, HandOver: true})
		}
	}
}

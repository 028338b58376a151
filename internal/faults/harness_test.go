package faults

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/app"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testkit"
)

var (
	seed   = flag.Uint64("seed", 1, "decides the order of the faults, and their victims")
	rounds = flag.Int("rounds", 1, "how many times each set-up meets each of its faults")
	events = flag.Int("events", 1000, "the fewest events that each set-up accepts")
	rate   = flag.Int("rate", 100, "events a second that each set-up is offered")
)

const (
	streams        = 8
	window         = 32 // each subscription's max_in_flight
	attemptTimeout = 2 * time.Second
)

// A run is one set-up under load.
type run struct {
	t      *testing.T
	random *rand.Rand
	ledger ledger
	nodes  []*node
	stores *app.Stores
}

// TestFaults takes each set-up through its faults under load, and then holds
// the ledger against what arrived and what the store kept.
func TestFaults(t *testing.T) {
	var running sync.WaitGroup // not t.Parallel, which runs only as many as there are cores; these mostly wait
	for name, setUp := range setUps {
		running.Go(func() {
			t.Run(name, func(t *testing.T) {
				r := &run{t: t, random: rand.New(rand.NewPCG(*seed, 0))}
				faults := slices.Repeat(setUp(r), *rounds)
				r.random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
				r.subscribe()
				r.endure(faults)
				r.awaitDrained()
				r.checkStore()
				r.checkLedger(faults)
			})
		})
	}
	running.Wait()
}

func (r *run) start(flags []string, roles ...string) {
	flags = slices.Concat(flags, []string{
		"--encryption-key", testkit.EncryptionKey, "--log-level", "warn", "--archive-after", "1s", "--breaker-cooldown", "1s",
		"--timeout", attemptTimeout.String(), "--retry-schedule", "1s,1s,1s,1s,2s,2s,2s,2s,5s,5s",
	})
	for _, role := range roles {
		n := &node{t: r.t, role: role, flags: flags}
		n.start()
		r.nodes = append(r.nodes, n)
	}
	r.stores = openStores(r.t, flags...)
}

func (r *run) api() *testkit.Service { return r.nodes[0].service.Load() }

func (r *run) subscribe() {
	endpoint := httptest.NewServer(&r.ledger)
	r.t.Cleanup(endpoint.Close)
	r.ledger.streams = map[string]*stream{}
	for i := range streams {
		s := &stream{tenant: fmt.Sprint("tenant", i), ordered: i < streams/2, named: i < streams*3/4}
		r.ledger.streams[s.tenant] = s
		r.api().Subscribe(s.tenant, endpoint.URL, fmt.Sprintf(`"ordered":%t,"max_in_flight":%d`, s.ordered, window))
	}
}

// endure injects one fault after another, each once events flow again.
func (r *run) endure(faults []fault) {
	ctx, stop := context.WithCancel(r.t.Context())
	var publishers sync.WaitGroup
	defer publishers.Wait()
	defer stop()
	r.ledger.startPeriod()
	for _, s := range r.ledger.streams {
		publishers.Go(func() { r.publish(ctx, s) })
	}

	r.awaitFlow(0)
	for i, f := range faults {
		started := time.Now()
		f.inject()
		lifted := time.Now()
		r.awaitFlow(*events * (i + 1) / len(faults))
		r.ledger.startPeriod()
		r.awaitRecorded(lifted, time.Now())
		r.t.Logf("%-36s %4.1fs, then %4.1fs of load", f.name, lifted.Sub(started).Seconds(), time.Since(lifted).Seconds())
	}
}

// awaitRecorded waits for the attempts that were claimed between two times, so
// that one fault is not blamed for what the next repeats.
func (r *run) awaitRecorded(from, to time.Time) {
	deadline := func(claimed time.Time) string {
		return fmt.Sprint(claimed.Add(attemptTimeout + store.LeaseSlack).UnixMilli())
	}
	for _, p := range r.stores.Store.Partitions() {
		testkit.Eventually(r.t, "attempts to be recorded", func() bool {
			leases, err := r.stores.Redis.ZCount(r.t.Context(), "pombo:{"+p.Name()+"}:leases", deadline(from), deadline(to)).Result()
			return err == nil && leases == 0
		})
	}
}

// awaitFlow waits until more events are accepted and more arrive, and until total are accepted.
func (r *run) awaitFlow(total int) {
	for accepted, flowed := 0, false; !flowed || accepted < total; flowed = true {
		acceptedBefore, receivedBefore := r.ledger.totals()
		testkit.Eventually(r.t, "events to flow", func() bool {
			var received int
			accepted, received = r.ledger.totals()
			return accepted > acceptedBefore+100 && received > receivedBefore+100
		})
	}
}

// worker picks a node that delivers.
func (r *run) worker() *node {
	workers := slices.DeleteFunc(slices.Clone(r.nodes), func(n *node) bool { return n.role == "api" })
	return workers[r.random.IntN(len(workers))]
}

// partition picks one that holds a stream.
func (r *run) partition() *store.Partition {
	return r.stores.Store.PartitionOf(fmt.Sprint("tenant", r.random.IntN(streams)))
}

package faults

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pombo/pombo/internal/app"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

var (
	long   = flag.Bool("long", false, "hold pombo to its time limits, and mount a disk to fill")
	seed   = flag.Uint64("seed", 1, "decides the order of the faults, and their victims")
	named  = flag.String("fault", "", "inject only the faults whose names hold this text")
	rounds = flag.Int("rounds", 1, "how many times each set-up meets each of its faults")
	events = flag.Int("events", 1000, "the fewest events that SQLite accepts, and that the set-ups on PostgreSQL accept together")
	rate   = flag.Int("rate", 100, "events a second that each set-up is offered")
)

const (
	streams        = 8
	window         = 32 // each subscription's max_in_flight
	attemptTimeout = 2 * time.Second
)

// A fault is injected, and has been lifted when inject returns.
type fault struct {
	name      string
	mayRepeat int           // attempts of each subscription
	mayStall  time.Duration // any subscription, in the long form
	inject    func()
}

// What a fault may cost.
const (
	none         = 0
	whileItLasts = 0
	handOver     = 2 * time.Second
	takeOver     = 10 * time.Second
)

// A run is one set-up under load.
type run struct {
	t        *testing.T
	random   *rand.Rand
	share    float64 // of -events
	ledger   ledger
	refusals atomic.Int64 // publishes that got a 503
	nodes    []*node
	stores   *app.Stores
	postgres *testservers.PostgresServer // nil with SQLite
	outbox   *pgxpool.Pool               // likewise
}

// TestFaults takes each set-up through its faults under load, and then holds
// the ledger against what arrived and what the store kept.
func TestFaults(t *testing.T) {
	var running sync.WaitGroup // not t.Parallel, which runs only as many as there are cores; these mostly wait
	for name, setUp := range setUps {
		running.Go(func() {
			t.Run(name, func(t *testing.T) {
				r := &run{t: t, random: rand.New(rand.NewPCG(*seed, 0)), share: 1}
				faults := slices.DeleteFunc(setUp(r), func(f fault) bool { return !strings.Contains(f.name, *named) })
				faults = slices.Repeat(faults, *rounds)
				r.random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
				r.subscribe()
				r.endure(faults)
				r.awaitEmptyOutbox()
				r.awaitFinished()
				r.checkStore()
				r.checkLedger(faults)
			})
		})
		if *long {
			running.Wait() // time limits mean nothing while set-ups compete for the cores
		}
	}
	running.Wait()
}

func (r *run) api() *testkit.Service { return r.nodes[0].service.Load() }

func (r *run) subscribe() {
	endpoint := httptest.NewServer(&r.ledger)
	r.t.Cleanup(endpoint.Close)
	r.ledger.streams = map[string]*stream{}
	for i := range streams {
		s := &stream{tenant: fmt.Sprint("tenant", i), ordered: i < streams/2, named: i < streams*3/4}
		s.byOutbox = r.outbox != nil && i%(streams/2) == 0
		r.ledger.streams[s.tenant] = s
		settings := fmt.Sprintf(`"max_in_flight":%d`, window)
		switch i % (streams / 2) {
		case 1: // as many events in flight as the others have
			settings = fmt.Sprintf(`"batch":{"max_events":4,"max_wait":"20ms"},"max_in_flight":%d`, window/4)
		case 2:
			settings += `,"transform":"{'tenant': tenant, 'data': data}","signing":["github","ed25519"],"auth":{"type":"basic","username":"a","password":"b"}`
		}
		r.api().Subscribe(s.tenant, endpoint.URL, fmt.Sprintf(`"ordered":%t`, s.ordered), settings)
	}
}

// endure injects one fault after another, each once the last has left nothing behind.
func (r *run) endure(faults []fault) {
	ctx, stop := context.WithCancel(r.t.Context())
	var publishers sync.WaitGroup
	defer publishers.Wait()
	defer stop()
	r.awaitNodes()
	r.ledger.startPeriod()
	for _, s := range r.ledger.streams {
		publishers.Go(func() { r.publish(ctx, s) })
	}

	r.awaitFlow()
	for i, f := range faults {
		started := time.Now()
		r.t.Log(f.name)
		r.ledger.watch(true)
		f.inject()
		lifted := time.Now()
		r.awaitNodes()
		r.awaitFlow()
		r.ledger.watch(false)
		for total := int(r.share * float64(*events*(i+1)) / float64(len(faults))); r.ledger.accepted() < total; {
			r.awaitAccepted()
		}
		r.ledger.startPeriod()
		r.awaitFinished() // so that one fault is not blamed for what the next repeats
		r.t.Logf("%s: %.1fs, then %.1fs of load", f.name, lifted.Sub(started).Seconds(), time.Since(lifted).Seconds())
	}
}

// awaitFinished waits until no delivery of the events so far is pending.
func (r *run) awaitFinished() {
	r.t.Helper()
	now := r.stores.Store.Now()
	testkit.AwaitNoneLeft(r.t, "deliveries to finish", func() int {
		time.Sleep(publishEvery) // counting without a break would slow the nodes down
		return r.count("pombo_delivery_log WHERE stage <> '' AND position <= $1", now)
	})
}

// awaitFlow waits until an event that is published from now on has arrived in every stream.
func (r *run) awaitFlow() {
	r.t.Helper()
	for s, number := range r.ledger.nextNumbers() {
		testkit.Eventually(r.t, "the events of "+s.tenant+" to flow", func() bool { return r.ledger.latest(s) >= number })
	}
}

// awaitAccepted waits until a fifth of a second's events, or more, are accepted.
func (r *run) awaitAccepted() {
	r.t.Helper()
	wanted := r.ledger.accepted() + *rate/5
	testkit.Eventually(r.t, "events to be accepted", func() bool { return r.ledger.accepted() > wanted })
}

// awaitRefused waits until there have been a good many more 503s.
func (r *run) awaitRefused() {
	r.t.Helper()
	wanted := r.refusals.Load() + 10*streams
	testkit.Eventually(r.t, "publishes to be refused", func() bool { return r.refusals.Load() > wanted })
}

// awaitNodes waits until the database knows just the nodes in service, and every partition has an owner.
func (r *run) awaitNodes() {
	r.t.Helper()
	serving := slices.DeleteFunc(slices.Clone(r.nodes), func(n *node) bool { return n.service.Load() == nil })
	testkit.Eventually(r.t, "the nodes to share the partitions", func() bool {
		survey, err := r.stores.Store.Survey(r.t.Context())
		return err == nil && survey.Nodes == len(serving) && survey.Unowned == 0
	})
}

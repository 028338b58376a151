package faults

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/app"
	"github.com/pombo/pombo/internal/doctor"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testkit"
)

var (
	seed   = flag.Uint64("seed", 1, "decides the order of the faults, and their victims")
	rounds = flag.Int("rounds", 1, "how many times each set-up meets each of its faults")
	events = flag.Int("events", 1000, "the fewest events that each set-up accepts")
	rate   = flag.Int("rate", 400, "events a second that each set-up is offered")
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

func (r *run) checkStore() {
	testkit.Eventually(r.t, "no delivery to be pending", func() bool {
		survey, err := r.stores.Store.Survey(r.t.Context())
		return err == nil && survey.Pending == 0 && survey.InFlight == 0
	})
	if err := doctor.Invariant(r.t.Context(), r.stores.Store); err != nil {
		r.t.Error(err)
	}
	for _, s := range r.ledger.streams {
		r.checkFeed(s)
	}
	if testkit.Must(r.stores.Archive.Stats(r.t.Context()))(r.t).Events == 0 {
		r.t.Error("no event moved to the archive")
	}
}

// checkFeed wants each accepted event in history once and in order, in whichever tier.
func (r *run) checkFeed(s *stream) {
	type page struct {
		Data []envelope `json:"data"`
		Next string     `json:"next_cursor"`
	}
	seen, last := map[int]bool{}, -1
	for query := "limit=1000"; ; {
		p := testkit.Decode[page](r.api().Call("GET", "/v1/tenants/"+s.tenant+"/feed?"+query, "").Want(http.StatusOK))
		if len(p.Data) == 0 {
			break
		}
		for _, event := range p.Data {
			accepted := s.entries[event.Number].accepted
			if seen[event.Number] || accepted && event.Number < last {
				r.t.Fatalf("the feed has %v again, or after %d", event, last)
			}
			if seen[event.Number] = true; accepted {
				last = event.Number
			}
		}
		query = "limit=1000&cursor=" + url.QueryEscape(p.Next)
	}
	for number := range s.entries {
		if s.entries[number].accepted && !seen[number] {
			r.t.Fatalf("the feed of %s lacks %d", s.tenant, number)
		}
	}
}

func (r *run) checkLedger(faults []fault) {
	accepted, _ := r.ledger.totals()
	lost := r.ledger.lost()
	if len(lost) > 0 {
		r.t.Errorf("%d accepted events never arrived, such as %v", len(lost), lost[0])
	}
	r.ledger.mutex.Lock()
	defer r.ledger.mutex.Unlock()
	if breaches := r.ledger.breaches; len(breaches) > 0 {
		r.t.Errorf("%d arrivals broke a promise: %s", len(breaches), breaches[0])
	}

	total, worst := 0, map[string]int{}
	for i, f := range append(faults, fault{name: "no fault"}) {
		got := r.ledger.periods[i]
		total, worst[f.name] = total+got.unrecorded+got.timedOut, max(worst[f.name], got.unrecorded+got.timedOut)
		if got.unrecorded > f.mayRepeat || got.timedOut > max(f.mayRepeat, inFlight) {
			r.t.Errorf("fault %d (%s) made duplicates %+v, and may repeat %d attempts", i, f.name, got, f.mayRepeat)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(worst)) {
		r.t.Logf("%-36s at most %d duplicates", name, worst[name])
	}
	r.t.Logf("seed %d: %d events accepted, %d faults, %d lost, %d out of order or early, %d duplicates",
		*seed, accepted, len(faults), len(lost), len(r.ledger.breaches), total)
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

package modeltest

import (
	"flag"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"pgregory.net/rapid"

	"github.com/pombo/pombo/internal/doctor"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testservers"
)

const (
	tenant  = "acme"
	timeout = 10 * time.Second
	forever = 1000 * 24 * time.Hour
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "60", "rapid.steps": "60", "rapid.nofailfile": "true"} {
		_ = flag.Set(name, value) // defaults, which the command line overrides
	}
	os.Exit(m.Run())
}

func TestTheStoreKeepsItsPromises(t *testing.T) {
	client := redis.NewClient(&redis.Options{Addr: testservers.Redis(t, "--appendonly", "no").Addr})
	defer client.Close()
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, client)
		w.subscribe(t)
		t.Repeat(w.actions())
		w.finish(t)
	})
}

// A world is the store beside its model, on a clock that only the test moves.
type world struct {
	redis     *redis.Client
	store     *store.Store
	partition *store.Partition
	now       time.Time

	lanes   []*lane
	events  []*store.Event
	erased  map[*store.Event]bool
	flights []*flight    // whose results are still to come
	tasks   []store.Call // the queue
	jobs    int
}

func must(t *rapid.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newWorld(t *rapid.T, client *redis.Client) *world {
	must(t, client.FlushAll(t.Context()).Err())
	s, err := store.Open(t.Context(), client, store.Config{Timeout: timeout, BreakerCooldown: 30 * time.Second, DisableAfter: forever, Retention: forever})
	must(t, err)
	t.Cleanup(s.Close)
	w := &world{redis: client, store: s, partition: s.PartitionOf(tenant), erased: map[*store.Event]bool{}}
	w.setClock(t, time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC))
	return w
}

// The store's clock never runs backwards, so one that is set ahead stands still.
func (w *world) setClock(t *rapid.T, now time.Time) {
	w.now = now
	must(t, w.redis.Set(t.Context(), "pombo:{"+w.partition.Name()+"}:clock", now.UnixMicro(), 0).Err())
	if got := w.state(t).Now.Time(); !got.Equal(now) {
		t.Fatalf("the store's clock shows %v, want %v", got, now)
	}
}

func (w *world) state(t *rapid.T) *store.Tenant {
	state, err := w.store.TenantWithLanes(t.Context(), tenant)
	must(t, err)
	return state
}

// turn settles results and looks at lanes. If repeated, its first answer is lost.
func (w *world) turn(t *rapid.T, results []*store.Result, calls []store.Call, repeated bool) {
	turn := w.partition.NewTurn(results, calls, 1<<30)
	claims, err := turn.Take(t.Context())
	if repeated && err == nil {
		claims, err = turn.Take(t.Context())
	}
	must(t, err)
	must(t, w.partition.Fill(t.Context(), claims))

	state, probes := w.state(t), map[*lane]int{}
	for _, claim := range claims {
		l := w.lanes[claim.Lane.Number-1]
		if state.Lane(l.Number).Breaker != nil {
			if probes[l]++; probes[l] > 1 {
				t.Fatalf("lane %d sends %d probes at once", l.Number, probes[l])
			}
		}
		w.takeOff(t, l.find(claim.Key().Position), claim)
	}
	for _, call := range calls {
		l := w.lanes[call.Lane.Number-1]
		if d := l.neglected(w.now); d != nil && state.Lane(l.Number).Breaker == nil {
			t.Fatalf("%s is not sent, though nothing holds it back", d)
		}
	}
}

func (w *world) takeOff(t *rapid.T, d *delivery, claim *store.Claim) {
	if d == nil {
		t.Fatalf("%s is sent, though there is no such delivery", claim.Key().ID())
	}
	t.Logf("sending %s", d)
	if objection := d.objection(w.now); objection != "" {
		t.Fatalf("%s is sent, though %s", d, objection)
	}
	if claim.Event == nil || claim.Event.ID() != d.event.ID() || len(claim.Journal.Attempts) != d.attempts {
		t.Fatalf("%s is sent as %+v, want it after %d attempts", d, claim, d.attempts)
	}
	l := d.lane
	d.flight = &flight{claim, d, w.now.Add(timeout + store.LeaseSlack), l.resets, l.era}
	w.flights, l.sent = append(w.flights, d.flight), append(l.sent, w.now)
}

// settle tells the model of a result, and reports whether it disables the lane.
func (w *world) settle(f *flight, result *store.Result) (gone bool) {
	w.flights = slices.DeleteFunc(w.flights, func(other *flight) bool { return other == f })
	d, l := f.delivery, f.delivery.lane
	if d.flight != f {
		return false // its lease has run out
	}
	d.land(result, w.now)
	if until := w.now.Add(result.Hold); f.resets == l.resets && until.After(l.heldUntil) {
		l.heldUntil = until
	}
	return result.Gone && f.resets == l.resets && !l.isClosed()
}

func (w *world) sweep(t *rapid.T) {
	_, err := w.partition.Sweep(t.Context())
	must(t, err)
	for _, l := range w.lanes {
		for _, d := range l.deliveries {
			if d.isFlying() && !d.flight.deadline.After(w.now) {
				d.land(&store.Result{Outcome: store.Again}, w.now)
			}
		}
	}
}

func (w *world) queued() []store.Call {
	for len(w.store.Calls()) > 0 {
		w.tasks = append(w.tasks, <-w.store.Calls()...)
	}
	return w.tasks
}

// check holds every delivery against the model, and the store against its invariant.
func (w *world) check(t *rapid.T) {
	must(t, doctor.Invariant(t.Context(), w.store))
	positions := make([]store.Position, len(w.events))
	for i, event := range w.events {
		positions[i] = event.Position
	}
	records, err := w.store.Load(t.Context(), tenant, positions, store.Parts{Deliveries: true})
	must(t, err)
	for i, record := range records {
		for _, l := range w.lanes {
			want, got := l.find(positions[i]), record.Delivery(l.Number)
			if want == nil && got == nil {
				continue
			}
			if want == nil || got == nil {
				t.Fatalf("got the delivery %+v, want %v", got, want)
			}
			journal, err := got.Journal()
			must(t, err)
			if got.Status != want.status || len(journal.Attempts) != want.attempts {
				t.Fatalf("%s is %s after %d attempts, want %s after %d", want, got.Status, len(journal.Attempts), want.status, want.attempts)
			}
		}
	}
}

// finish mends every endpoint, and requires that the queue and the sweeper alone
// then bring each delivery to its end.
func (w *world) finish(t *rapid.T) {
	for _, l := range w.lanes {
		if l.status == store.Paused {
			w.save(t, l, store.Active, false)
		}
	}
	isBusy := func(l *lane) bool { return l.count((*delivery).isPending)+l.count((*delivery).isFlying) > 0 }
	for idle := 0; slices.ContainsFunc(w.lanes, isBusy); idle++ {
		var results []*store.Result
		for _, f := range slices.Clone(w.flights) {
			result := &store.Result{Claim: f.claim, Outcome: store.Succeeded, Attempt: &store.Attempt{StatusCode: 200}}
			results, idle = append(results, result), 0
			w.settle(f, result)
		}
		calls := w.queued()
		w.tasks = nil
		w.turn(t, results, calls, false)
		w.setClock(t, w.now.Add(time.Duration(idle)*2*time.Hour+time.Millisecond))
		w.sweep(t)
		if idle > 5 {
			t.Fatalf("deliveries stay pending for good: %+v", w.state(t).Lanes)
		}
	}
	w.check(t)
	if backlog := w.state(t).Backlog; backlog != 0 {
		t.Fatalf("the tenant's backlog is %d bytes with nothing pending", backlog)
	}
}

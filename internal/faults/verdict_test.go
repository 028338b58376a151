package faults

import (
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/pombo/pombo/internal/doctor"
	"github.com/pombo/pombo/internal/testkit"
)

// awaitDrained waits for as long as the backlog shrinks.
func (r *run) awaitDrained() {
	defer func() {
		for _, p := range r.stores.Store.Partitions() {
			if r.t.Failed() {
				r.t.Log(r.stores.Redis.HGetAll(r.t.Context(), "pombo:{"+p.Name()+"}:lanes"))
			}
		}
	}()
	for left := math.MaxInt; left > 0; {
		testkit.Eventually(r.t, fmt.Sprint("fewer than ", left, " deliveries to be pending"), func() bool {
			survey, err := r.stores.Store.Survey(r.t.Context())
			if err != nil || survey.Pending+survey.InFlight >= left {
				return false
			}
			left = survey.Pending + survey.InFlight
			return true
		})
		time.Sleep(publishEvery)
	}
}

func (r *run) checkStore() {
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

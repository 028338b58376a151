package faults

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/pombo/pombo/internal/doctor"
	"github.com/pombo/pombo/internal/testkit"
)

func (r *run) checkStore() {
	if err := doctor.Invariant(r.t.Context(), r.stores.Store); err != nil {
		r.t.Error(err)
	}
	for _, s := range r.ledger.streams {
		r.checkFeed(s)
	}
}

// checkFeed wants each accepted event in history once and in order.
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
	accepted := r.ledger.accepted()
	lost := r.ledger.lost()
	if len(lost) > 0 {
		r.t.Errorf("%d accepted events never arrived, such as %v", len(lost), lost[0])
	}
	r.ledger.mutex.Lock()
	defer r.ledger.mutex.Unlock()
	if breaches := r.ledger.breaches; len(breaches) > 0 {
		r.t.Errorf("%d arrivals broke a promise: %s", len(breaches), breaches[0])
	}

	total, most, longest := 0, map[string]int{}, map[string]time.Duration{}
	for i, f := range append(faults, fault{name: "no fault"}) {
		p := r.ledger.periods[i]
		for s, got := range p.duplicates {
			total, most[f.name] = total+got.unrecorded+got.timedOut, max(most[f.name], got.unrecorded+got.timedOut)
			// A busy machine can time attempts out with no fault at all.
			if got.unrecorded > f.mayRepeat || got.timedOut > window || *long && got.unrecorded+got.timedOut > f.mayRepeat {
				r.t.Errorf("fault %d (%s) made duplicates %+v for %s, and may repeat %d attempts", i, f.name, *got, s.tenant, f.mayRepeat)
			}
		}
		longest[f.name] = max(longest[f.name], p.stall)
		if *long && f.mayStall != whileItLasts && p.stall > f.mayStall {
			r.t.Errorf("fault %d (%s) stalled a subscription for %v, and may for %v", i, f.name, p.stall, f.mayStall)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(most)) {
		r.t.Logf("%-36s at worst %2d duplicates and a stall of %4.1fs for one subscription", name, most[name], longest[name].Seconds())
	}
	r.t.Logf("seed %d: %d events accepted, %d faults, %d lost, %d out of order or early, %d duplicates",
		*seed, accepted, len(faults), len(lost), len(r.ledger.breaches), total)
}

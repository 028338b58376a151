package schedule

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/pombo/pombo/internal/webhook"
)

// launch starts the requests. Events that this node has not just accepted are read together first.
func (o *owner) launch(ctx context.Context, requests []*request) {
	unread := map[*request][]Parcel{}
	for _, r := range requests {
		o.flying++
		o.room.Add(-r.weight)
		parcels := make([]Parcel, len(r.flights))
		for i := range r.flights {
			f := &r.flights[i]
			o.Store.StartFlight(f.Flight)
			parcels[i] = Parcel{&f.delivery, o.recent.take(f.Event())}
		}
		if slices.ContainsFunc(parcels, lacksEvent) {
			unread[r] = parcels
		} else {
			o.workers.run(func() { o.fly(ctx, r, parcels) })
		}
	}
	if len(unread) > 0 {
		go o.readAndFly(ctx, unread)
	}
}

func lacksEvent(p Parcel) bool { return p.Event == nil || p.Event.Erased() }

func (o *owner) readAndFly(ctx context.Context, requests map[*request][]Parcel) {
	keys := map[webhook.EventKey]bool{}
	for _, parcels := range requests {
		for _, p := range parcels {
			if p.Event == nil {
				keys[p.Delivery.Event()] = true
			}
		}
	}
	events, _ := o.Store.WholeEvents(ctx, slices.Collect(maps.Keys(keys))) // a request that lacks one is tried again shortly
	for r, parcels := range requests {
		for i, p := range parcels {
			parcels[i].Event = cmp.Or(p.Event, events[p.Delivery.Event()])
		}
		o.workers.run(func() { o.fly(ctx, r, parcels) })
	}
}

// fly makes the request, unless the lease or the read of its deliveries is out of date by now.
func (o *owner) fly(ctx context.Context, r *request, parcels []Parcel) {
	var outcome Outcome
	switch {
	case slices.ContainsFunc(parcels, lacksEvent):
		outcome.Hold = retryPause
	case o.holdsLease() && o.Store.Now().Sub(r.admitted) < flightSlack:
		outcome = o.Attempt(ctx, Request{r.sub, parcels, r.permit.probe})
	}
	o.room.Add(r.weight)
	o.post(func() { o.land(r, outcome) })
}

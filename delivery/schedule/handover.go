package schedule

import "context"

// listFlights adds the flights that other nodes do not know of yet to the next commit.
// Those that have landed are in that commit, or in one before it.
func (o *owner) listFlights() {
	for _, l := range o.lanes {
		for _, f := range l.flights {
			if !f.listed && !f.landed {
				g := o.group()
				f.listed, g.Flights = true, append(g.Flights, f.Flight)
			}
		}
	}
}

// handOver gives the partition up without waiting for endpoints that hang. The next
// owner starts at once, and leaves the listed flights to this one.
func (o *owner) handOver() {
	o.listFlights()
	o.leaving, o.urgent, o.group().release = true, true, true
}

// inherit lets the flights of earlier owners keep their slots and ordering keys.
func (o *owner) inherit(ctx context.Context) (err error) {
	if o.inherited, err = o.Store.InheritedFlights(ctx, o.lease); err != nil {
		return err
	}
	for key, listed := range o.inherited {
		l := o.laneOf(key.SubscriptionKey)
		l.flights[key.Position] = &flight{Flight: listed, listed: true}
		l.requests++ // one for each delivery of a batch, which errs on the safe side
	}
	o.watchInherited(ctx)
	return nil
}

// watchInherited frees what an inherited flight held, once it is recorded or past its deadline.
func (o *owner) watchInherited(ctx context.Context) {
	if len(o.inherited) == 0 {
		return
	}
	o.after(retryPause, func() {
		defer o.watchInherited(ctx)
		left, err := o.Store.InheritedFlights(ctx, o.lease)
		for key := range o.inherited {
			if _, still := left[key]; err == nil && !still {
				l := o.laneOf(key.SubscriptionKey)
				delete(o.inherited, key)
				delete(l.flights, key.Position)
				l.requests--
				l.reread()
				o.wake(l)
			}
		}
	})
}

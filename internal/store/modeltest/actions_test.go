package modeltest

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"pgregory.net/rapid"

	"github.com/pombo/pombo/internal/store"
)

// The common actions are listed more than once, which makes them likelier.
func (w *world) actions() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"":        w.check,
		"publish": w.publish, "publish more": w.publish, "publish twice": w.publishTwice,
		"work": w.work, "work more": w.work, "look": w.look,
		"reply": w.reply, "reply more": w.reply, "reply still more": w.reply,
		"wait": w.wait, "sweep": w.sweep, "crash": w.crash,
		"subscribe": w.subscribe, "edit": w.edit, "pause or resume": w.pauseOrResume, "unsubscribe": w.unsubscribe,
		"cancel": w.cancel, "replay": w.replay, "replay a range": w.replayRange, "erase": w.erase,
	}
}

func oneOf[T any](t *rapid.T, what string, choices ...T) T {
	if len(choices) == 0 {
		t.Skip("there is no " + what)
	}
	return choices[rapid.IntRange(0, len(choices)-1).Draw(t, what)]
}

func sometimes(t *rapid.T, what string) bool { return oneOf(t, what, false, false, false, true) }

func (w *world) anyLane(t *rapid.T) *lane {
	return oneOf(t, "lane", slices.DeleteFunc(slices.Clone(w.lanes), func(l *lane) bool { return l.status == store.Deleted })...)
}

func (w *world) anyDelivery(t *rapid.T) *delivery {
	newestFirst := slices.Clone(oneOf(t, "lane", w.lanes...).deliveries)
	slices.Reverse(newestFirst)
	return oneOf(t, "delivery", newestFirst...)
}

func drawLimits(t *rapid.T) store.Limits {
	return store.Limits{ID: "sub", Ordered: !sometimes(t, "unordered"), MaxInFlight: oneOf(t, "cap", 3, 1, 2, 8), Rate: oneOf(t, "rate", 0, 0, 0, 0, 0.5, 2)}
}

func (w *world) save(t *rapid.T, l *lane, status store.LaneStatus, reset bool) {
	change := store.LaneChange{Lane: l.Lane, Version: w.state(t).Version, Document: []byte("{}"), Limits: l.limits, Status: status, Reset: reset}
	must(t, w.store.SaveLane(t.Context(), change))
	if l.status = status; reset {
		l.resets, l.heldUntil = l.resets+1, time.Time{}
	}
}

func (w *world) subscribe(t *rapid.T) {
	if len(w.lanes) == 3 {
		t.Skip("there are enough lanes")
	}
	l := &lane{Lane: store.Lane{Tenant: tenant}, limits: drawLimits(t)}
	w.save(t, l, store.Active, true)
	w.lanes = append(w.lanes, l)
	l.Number = len(w.lanes)
}

func (w *world) edit(t *rapid.T) {
	l, limits := w.anyLane(t), drawLimits(t)
	if limits.Ordered != l.limits.Ordered {
		l.era++
	}
	if limits.Rate != l.limits.Rate {
		l.sent = nil
	}
	l.limits = limits
	w.save(t, l, l.status, sometimes(t, "new URL"))
}

func (w *world) pauseOrResume(t *rapid.T) {
	if l := w.anyLane(t); l.status == store.Active && sometimes(t, "pause") {
		w.save(t, l, store.Paused, false)
	} else {
		w.save(t, l, store.Active, true)
	}
}

func (w *world) unsubscribe(t *rapid.T) {
	l := w.anyLane(t)
	if len(w.lanes) < 3 || !sometimes(t, "really") {
		t.Skip("it would leave little to test")
	}
	w.save(t, l, store.Deleted, false)
	l.close(store.Deleted, store.StatusCanceled)
}

func (w *world) newEvent(id string) *store.Event {
	event := &store.Event{Tenant: tenant, Type: "thing.happened", CallerID: id}
	event.SetData([]byte(`{}`))
	for _, l := range w.lanes {
		if !l.isClosed() {
			event.Lanes = append(event.Lanes, l.Number)
		}
	}
	return event
}

func (w *world) publish(t *rapid.T) {
	pub := &store.Publication{Tenant: tenant, Version: w.state(t).Version}
	for i := range rapid.IntRange(1, 4).Draw(t, "events") {
		event := w.newEvent("e" + strconv.Itoa(len(w.events)+i))
		event.OrderingKey = oneOf(t, "key", "a", "a", "b", "")
		if delay := oneOf(t, "delay", 0, 0, 0, time.Second, time.Minute, 3*time.Hour); delay > 0 {
			event.DeliverAt = store.PositionAt(w.now.Add(delay))
		}
		pub.Events = append(pub.Events, event)
	}
	must(t, w.store.Accept(t.Context(), pub))
	for _, event := range pub.Events {
		t.Logf("accepted %s", event.ID())
		w.events = append(w.events, event)
		for _, number := range event.Lanes {
			w.lanes[number-1].add(event)
		}
	}
}

func (w *world) publishTwice(t *rapid.T) {
	events := []*store.Event{w.newEvent("never"), w.newEvent(oneOf(t, "event", w.events...).CallerID)}
	if err := w.store.Accept(t.Context(), &store.Publication{Tenant: tenant, Version: w.state(t).Version, Events: events}); !errors.Is(err, store.ErrTaken) {
		t.Fatalf("got %v, want %v", err, store.ErrTaken)
	}
}

// work runs the queue's tasks, early ones too, and sometimes leaves them there to run again.
func (w *world) work(t *rapid.T) {
	calls := w.queued()
	if !sometimes(t, "tasks stay") {
		w.tasks = nil
	}
	w.turn(t, nil, calls, sometimes(t, "answer lost"))
}

func (w *world) look(t *rapid.T) {
	w.turn(t, nil, []store.Call{{Lane: oneOf(t, "lane", w.lanes...).Lane}}, false)
}

var replies = []store.Result{
	{Outcome: store.Succeeded},
	{Outcome: store.Again, Wait: time.Second},
	{Outcome: store.Succeeded},
	{Outcome: store.Failed},
	{Outcome: store.Again, Wait: time.Minute, TimedOut: true},
	{Outcome: store.Again, Wait: time.Second, Trip: true},
	{Outcome: store.Again, Wait: time.Second, Hold: 5 * time.Second},
	{Outcome: store.Again}, // no attempt was made
	{Outcome: store.Failed, Gone: true},
	{Outcome: store.Succeeded},
}

func (w *world) reply(t *rapid.T) {
	var results []*store.Result
	var gone []store.Call
	for more := true; more; more = len(w.flights) > 0 && rapid.Bool().Draw(t, "more") {
		f, result := oneOf(t, "flight", w.flights...), oneOf(t, "reply", replies...)
		if result != (store.Result{Outcome: store.Again}) {
			result.Attempt = &store.Attempt{StartedAt: w.now}
		}
		t.Logf("%s: %+v", f.delivery, result)
		result.Claim, result.HandOver = f.claim, rapid.Bool().Draw(t, "hand over")
		if results = append(results, &result); w.settle(f, &result) {
			gone = append(gone, store.Call{Lane: f.claim.Lane})
		}
	}
	for _, call := range gone {
		w.lanes[call.Lane.Number-1].close(store.Disabled, store.StatusFailed)
	}
	w.turn(t, results, gone, sometimes(t, "answer lost"))
}

func (w *world) wait(t *rapid.T) {
	w.setClock(t, w.now.Add(oneOf(t, "time", time.Second, time.Millisecond, 999*time.Millisecond, 5*time.Second, 15*time.Second, time.Minute, 2*time.Hour)))
}

// crash loses what a node holds: results that it has yet to report, and its calls.
func (w *world) crash(t *rapid.T) {
	w.queued()
	w.tasks = nil
	w.flights = slices.DeleteFunc(w.flights, func(*flight) bool { return rapid.Bool().Draw(t, "result lost") })
}

func (w *world) cancel(t *rapid.T) {
	d := w.anyDelivery(t)
	t.Logf("canceling %s", d)
	must(t, w.store.Cancel(t.Context(), tenant, store.DeliveryKey{Position: d.event.Position, Lane: d.lane.Number}))
	d.end(store.StatusCanceled)
}

func (w *world) replay(t *rapid.T) {
	d := w.anyDelivery(t)
	t.Logf("replaying %s", d)
	want := map[store.LaneStatus]error{store.Disabled: store.ErrDisabled, store.Deleted: store.ErrDeleted}[d.lane.status]
	if want == nil && w.erased[d.event] {
		want = store.ErrErased
	}
	if err := w.store.ReplayDelivery(t.Context(), d.event, d.lane.Number); !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
	if want == nil {
		d.replay(w.now)
	}
}

func (w *world) replayRange(t *rapid.T) {
	l, since := w.anyLane(t), slices.Index(w.events, oneOf(t, "since", w.events...))
	w.jobs++
	job := &store.Job{Tenant: tenant, ID: "rpl_" + strconv.Itoa(w.jobs), Status: store.JobRunning, Lane: l.Number, IncludeSucceeded: sometimes(t, "succeeded too")}
	step := store.ReplayStep{Cursor: w.events[len(w.events)-1].Position, Last: true, Wanted: w.events[since:]}
	must(t, w.store.StartReplay(t.Context(), job, 0, sometimes(t, "gated")))
	must(t, w.store.AdvanceReplay(t.Context(), job, step, forever))
	if err := w.store.AdvanceReplay(t.Context(), job, step, forever); !errors.Is(err, store.ErrStale) {
		t.Fatalf("the same step again: got %v, want %v", err, store.ErrStale)
	}
	for _, event := range step.Wanted {
		switch d := l.find(event.Position); {
		case l.isClosed() || w.erased[event]:
		case d == nil:
			d = l.add(event)
			d.reopened, d.hurried = true, true
		case d.status == store.StatusFailed, d.status == store.StatusSucceeded && job.IncludeSucceeded:
			d.replay(event.DeliverAt.Time())
		}
	}
}

func (w *world) erase(t *rapid.T) {
	event := oneOf(t, "event", w.events...)
	must(t, w.store.EraseEvent(t.Context(), event))
	w.erased[event] = true
	for _, l := range w.lanes {
		if d := l.find(event.Position); d != nil {
			d.end(store.StatusCanceled)
		}
	}
}

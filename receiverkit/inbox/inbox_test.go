package inbox_test

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pombo/pombo/receiverkit"
	"github.com/pombo/pombo/receiverkit/inbox"
	"github.com/pombo/pombo/receiverkit/internal/testkit"
	"github.com/pombo/pombo/receiverkit/receivertest"
	"github.com/pombo/pombo/receiverkit/sqlstore"
)

var (
	verifier = testkit.Must(receiverkit.Pombo(testkit.Secret))
	pombo    = receivertest.Pombo(testkit.Secret)
	errBoom  = errors.New("boom")
)

// process is an inbox with connections of its own.
type process struct {
	*inbox.Inbox

	t     *testing.T
	store *sqlstore.Store
}

func start(t *testing.T, database testkit.Database) process {
	store := database.Store(t)
	return process{Inbox: testkit.Must(inbox.New(t.Context(), store)), t: t, store: store}
}

func (p process) receiver() *receiverkit.Receiver {
	return p.Receiver(verifier, receiverkit.Options{Logger: testkit.Quiet})
}

func (p process) receive(event receivertest.Event) {
	p.t.Helper()
	testkit.Expect(p.t, p.receiver(), pombo.Signed(event), 200)
}

func (p process) run(handle receiverkit.Handler, options inbox.Options) (stop func()) {
	options.Logger = testkit.Quiet
	if options.Poll == 0 {
		options.Poll = 10 * time.Millisecond
	}
	ctx, cancel := context.WithCancel(p.t.Context())
	var running sync.WaitGroup
	running.Go(func() { p.Run(ctx, handle, options) })
	p.t.Cleanup(running.Wait)
	return func() {
		cancel()
		running.Wait()
	}
}

func (p process) get(id string) inbox.Entry {
	return testkit.Must(p.Get(p.t.Context(), id))
}

func (p process) await(id string, status inbox.Status) inbox.Entry {
	p.t.Helper()
	testkit.Await(p.t, id+" is "+string(status), func() bool { return p.get(id).Status == status })
	return p.get(id)
}

func failType(_ context.Context, event receiverkit.Event) error {
	if event.Type == "fails" {
		return errBoom
	}
	return nil
}

var noRetries = inbox.Options{Waits: []time.Duration{}}

func TestAnEventIsSavedOnceAsItCameWithoutCredentials(t *testing.T) {
	testkit.EachDatabase(t, func(t *testing.T, database testkit.Database) {
		const data = "{\"z\":1, \"a\":1.10,\"s\":\"🕊<&>\\u0000\"}"
		p := start(t, database)
		event := receivertest.Event{ID: "evt_1", Tenant: "acme", Type: "paid", Time: time.UnixMicro(1798900000123456), Data: data}
		req := pombo.Signed(event)
		for _, name := range []string{"Authorization", "Cookie", "X-Api-Key", "X-Gitlab-Token", "X-Request-Id"} {
			req.Header.Set(name, "value")
		}
		testkit.Expect(t, p.receiver(), req, 200)
		p.receive(receivertest.Event{ID: "evt_1", Tenant: "acme"})

		got := p.get("evt_1")
		if got.Key() != "pombo/acme/evt_1" || got.Type != "paid" || !got.Time.Equal(event.Time) || got.Status != inbox.Pending ||
			string(got.Data) != data || !strings.HasSuffix(string(got.Body), data+"}") {
			t.Errorf("got %+v", got)
		}
		for name := range req.Header {
			wanted := slices.Contains([]string{"Content-Type", "Webhook-Id", "Webhook-Timestamp", "X-Request-Id"}, name)
			if kept := got.Header.Get(name) != ""; kept != wanted {
				t.Errorf("%s: kept is %v", name, kept)
			}
		}

		testkit.Check(t, p.store.DB().Close())
		testkit.Expect(t, p.receiver(), pombo.Signed(receivertest.Event{}), 503)
	})
}

func TestABatchIsSavedEventByEventWithEveryField(t *testing.T) {
	p := start(t, testkit.SQLite(t))
	p.receive(receivertest.Batch(receivertest.Event{ID: "a", Test: true}, receivertest.Event{ID: "b", Body: `{"id":"b","tenant":"t","type":"x","timestamp":"noon","data":1}`}))

	if a, b := p.get("a"), p.get("b"); !a.Test || a.UnreadTime != "" || b.Test || b.UnreadTime != "noon" || len(a.Header) != len(b.Header) || a.Header[":test"] != nil {
		t.Errorf("got %+v and %+v", a.Event, b.Event)
	}
}

func TestEventsAreRoutedByTypeAndUnknownTypesAreDone(t *testing.T) {
	type invoice struct {
		Cents int64 `json:"cents"`
	}
	p, paid := start(t, testkit.SQLite(t)), make(chan invoice, 1)
	p.run(receiverkit.Routes{
		"invoice.paid": receiverkit.Typed(func(_ context.Context, _ receiverkit.Event, data invoice) error {
			paid <- data
			return nil
		}),
	}.Handle, inbox.Options{Poll: time.Hour}) // so saving must wake a worker

	p.receive(receivertest.Event{ID: "unknown", Type: "invoice.shredded"})
	p.receive(receivertest.Event{Type: "invoice.paid", Data: `{"cents":9007199254740993}`})

	if got := <-paid; got.Cents != 9007199254740993 {
		t.Errorf("got %+v", got)
	}
	p.await("unknown", inbox.Done)
}

func TestRetriesDoubleFromAMinuteAndEndInAnAlarm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := start(t, testkit.SQLite(t))
		attempts, alarms := make(chan time.Time, 10), make(chan inbox.Entry, 10)
		p.receive(receivertest.Event{ID: "evt_1"})
		p.run(func(context.Context, receiverkit.Event) error {
			attempts <- time.Now()
			panic("boom")
		}, inbox.Options{Workers: 1, Poll: 2 * time.Second, OnFailed: func(_ context.Context, entry inbox.Entry) error {
			if alarms <- entry; len(alarms) == 1 {
				return errors.New("the pager is down")
			}
			return nil
		}})
		<-time.After(45 * time.Minute)

		if len(attempts) != 6 || len(alarms) != 2 {
			t.Fatalf("got %d attempts and %d alarms", len(attempts), len(alarms))
		}
		previous := <-attempts
		for want := time.Minute; want <= 16*time.Minute; want *= 2 {
			at := <-attempts
			if wait := at.Sub(previous); (wait - want).Abs() > want/5+2*time.Second {
				t.Errorf("waited %v, want about %v", wait, want)
			}
			previous = at
		}
		if got := <-alarms; got.Status != inbox.Failed || got.Attempts != 6 || !strings.Contains(got.LastError, "panic: boom") {
			t.Errorf("got %+v", got)
		}
	})
}

func TestEventsThatFailTogetherRetryApart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := start(t, testkit.SQLite(t))
		p.receive(receivertest.Event{ID: "a", Type: "fails"})
		p.receive(receivertest.Event{ID: "b", Type: "fails"})
		p.run(failType, inbox.Options{})
		synctest.Wait()

		if a, b := p.get("a"), p.get("b"); a.Attempts != 1 || b.Attempts != 1 || a.NextAttempt.Equal(b.NextAttempt) {
			t.Errorf("got %+v and %+v", a, b)
		}
	})
}

func TestASlowHandlerKeepsItsEventAndHoldsUpNothingElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := start(t, testkit.SQLite(t))
		var runs atomic.Int32
		stop := p.run(func(ctx context.Context, event receiverkit.Event) error {
			if event.ID == "slow" {
				runs.Add(1)
				<-time.After(2 * time.Minute)
			}
			return ctx.Err()
		}, inbox.Options{Poll: 5 * time.Second})
		p.receive(receivertest.Event{ID: "slow"})
		<-time.After(time.Minute)

		p.receive(receivertest.Event{ID: "quick"})
		synctest.Wait()
		if err := p.Reprocess(t.Context(), "slow"); p.get("quick").Status != inbox.Done || !errors.Is(err, receiverkit.ErrInProgress) {
			t.Errorf("the quick one is %s; reprocessing the slow one gave %v", p.get("quick").Status, err)
		}

		stop()
		if got := p.get("slow").Status; got != inbox.Done || runs.Load() != 1 {
			t.Errorf("after stopping, the slow one is %s, in %d runs", got, runs.Load())
		}
	})
}

func TestNegativeOptionsAreTheDefaults(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := start(t, testkit.SQLite(t))
		p.receive(receivertest.Event{ID: "evt_1"})
		p.run(func(ctx context.Context, _ receiverkit.Event) error { return ctx.Err() },
			inbox.Options{Workers: -1, Timeout: -1, Lease: -1, Poll: -1, Retention: -time.Hour})
		<-time.After(61 * time.Minute) // past a pruning

		if got := p.get("evt_1"); got.Status != inbox.Done {
			t.Errorf("got %+v", got)
		}
	})
}

func TestProcessesShareTheWork(t *testing.T) {
	testkit.EachDatabase(t, func(t *testing.T, database testkit.Database) {
		const events = 60
		var runs atomic.Int32
		processes := []process{start(t, database), start(t, database), start(t, database)}
		for _, p := range processes {
			p.run(func(context.Context, receiverkit.Event) error { runs.Add(1); return nil }, inbox.Options{})
		}
		for i := range 2 * events {
			processes[i%3].receive(receivertest.Event{ID: strconv.Itoa(i / 2)})
		}

		for i := range events {
			processes[0].await(strconv.Itoa(i), inbox.Done)
		}
		if runs.Load() != events {
			t.Errorf("got %d runs for %d events", runs.Load(), events)
		}
	})
}

func TestAnEffectIsRepeatedOnlyOnRequest(t *testing.T) {
	testkit.EachDatabase(t, func(t *testing.T, database testkit.Database) {
		var effects atomic.Int32
		once := func(ctx context.Context, p process, event receiverkit.Event) error {
			return p.store.Once(context.WithoutCancel(ctx), event, func(*sql.Tx) error { effects.Add(1); return nil })
		}

		// This process loses its database after the effect, before it can mark the entry done.
		dying, died := start(t, database), make(chan error, 1)
		dying.receive(receivertest.Event{ID: "evt_1"})
		stop := dying.run(func(ctx context.Context, event receiverkit.Event) error {
			died <- errors.Join(once(ctx, dying, event), dying.store.DB().Close())
			return nil
		}, inbox.Options{Workers: 1, Lease: 50 * time.Millisecond})
		testkit.Check(t, <-died)
		stop()

		p := start(t, database)
		p.run(func(ctx context.Context, event receiverkit.Event) error { return once(ctx, p, event) }, inbox.Options{})
		if got := p.await("evt_1", inbox.Done); got.Attempts != 1 || effects.Load() != 1 {
			t.Fatalf("after the crash: %d attempts, %d effects", got.Attempts, effects.Load())
		}

		testkit.Check(t, p.Reprocess(t.Context(), "evt_1"))
		if p.await("evt_1", inbox.Done); effects.Load() != 2 {
			t.Errorf("after reprocessing: %d effects", effects.Load())
		}
	})
}

func TestAFailedEventKeepsItsErrorUntilItIsReprocessed(t *testing.T) {
	testkit.EachDatabase(t, func(t *testing.T, database testkit.Database) {
		p := start(t, database)
		p.receive(receivertest.Event{ID: "evt_1"})
		stop := p.run(func(context.Context, receiverkit.Event) error {
			return errors.New("bad\x00\xff" + strings.Repeat("é", 5000))
		}, noRetries)
		if got := p.await("evt_1", inbox.Failed).LastError; !strings.HasPrefix(got, "bad") || len(got) > 5000 {
			t.Errorf("got an error of %d bytes", len(got))
		}
		stop()

		testkit.Check(t, p.Reprocess(t.Context(), "evt_1"))
		p.run(failType, noRetries)
		if got := p.await("evt_1", inbox.Done); got.Attempts != 1 || got.LastError != "" {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAnIDThatTenantsShareNeedsAKey(t *testing.T) {
	testkit.EachDatabase(t, func(t *testing.T, database testkit.Database) {
		p := start(t, database)
		p.receive(receivertest.Event{ID: "evt_1", Tenant: "acme"})
		p.receive(receivertest.Event{ID: "evt_1", Tenant: "zeta"})
		p.receive(receivertest.Event{ID: "pombo/zeta/evt_1"})

		for id, want := range map[string]error{"evt_1": inbox.ErrAmbiguous, "evt_%": inbox.ErrNotFound, "pombo/acme/evt_1": nil} {
			if err := p.Reprocess(t.Context(), id); !errors.Is(err, want) {
				t.Errorf("%s: got %v, want %v", id, err, want)
			}
		}
		if got := p.get("pombo/zeta/evt_1"); got.Tenant != "zeta" {
			t.Errorf("got %+v", got)
		}
	})
}

func TestListAndPrune(t *testing.T) {
	testkit.EachDatabase(t, func(t *testing.T, database testkit.Database) {
		p := start(t, database)
		expectListed := func(status inbox.Status, want string) {
			t.Helper()
			var got string
			for filter := (inbox.Filter{Status: status, Limit: 2}); ; {
				page := testkit.Must(p.List(t.Context(), filter))
				if len(page) == 0 {
					break
				}
				for _, entry := range page {
					got, filter.After = got+entry.ID, &entry
				}
			}
			if got != want {
				t.Errorf("entries with status %q: got %q, want %q", status, got, want)
			}
		}
		stop := p.run(failType, noRetries)
		for i, status := range []inbox.Status{inbox.Done, inbox.Failed, inbox.Done, inbox.Done} {
			id := strconv.Itoa(i)
			p.receive(receivertest.Event{ID: id, Type: map[inbox.Status]string{inbox.Failed: "fails"}[status]})
			p.await(id, status)
		}
		stop()
		p.receive(receivertest.Event{ID: "4"})
		expectListed("", "43210")
		expectListed(inbox.Done, "320")

		if _, err := p.Prune(t.Context(), inbox.Pending, time.Now()); err == nil {
			t.Error("pending entries were pruned")
		}
		if deleted, err := p.Prune(t.Context(), inbox.Done, p.get("3").ReceivedAt); deleted != 2 {
			t.Errorf("pruned %d, %v", deleted, err)
		}
		expectListed("", "431")

		p.run(failType, inbox.Options{Retention: time.Nanosecond})
		testkit.Await(t, "Run prunes what is done", func() bool {
			_, err := p.Get(t.Context(), "3")
			return errors.Is(err, inbox.ErrNotFound)
		})
		expectListed(inbox.Failed, "1")
	})
}

// BenchmarkPrune finds nothing old enough among 100,000 entries, which must cost no more than among few.
func BenchmarkPrune(b *testing.B) {
	store := testkit.SQLite(b).Store(b)
	box := testkit.Must(inbox.New(b.Context(), store))
	testkit.Must(store.DB().ExecContext(b.Context(), `
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
		INSERT INTO receiverkit_inbox (key, source, tenant, id, type, happened_at, received_at, status, header)
		SELECT i, '', '', i, '', i, i, 'done', '{}' FROM n`))
	for b.Loop() {
		testkit.Must(box.Prune(b.Context(), inbox.Done, time.UnixMicro(0)))
	}
}

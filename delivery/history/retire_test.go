package history_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/archive"
	"github.com/pombo/pombo/internal/doctor"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testservers"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A slowArchive lets a test act in the middle of the next move.
type slowArchive struct {
	*archive.Archive
	meanwhile func()
	lostReply error
}

func (a *slowArchive) Put(ctx context.Context, records []*store.Record) error {
	meanwhile, lostReply := a.meanwhile, a.lostReply
	if a.meanwhile, a.lostReply = nil, nil; meanwhile != nil {
		meanwhile()
	}
	return errors.Join(a.Archive.Put(ctx, records), lostReply)
}

// A scene is one failed delivery that is due to move.
type scene struct {
	*history.History
	t       *testing.T
	redis   *redis.Client
	store   *store.Store
	archive *slowArchive
	event   *store.Event
}

var lane = store.Lane{Tenant: "acme", Number: 1}

func newScene(t *testing.T) *scene {
	ctx := t.Context()
	s := &scene{t: t, redis: redis.NewClient(&redis.Options{Addr: testservers.Redis(t, "--appendonly", "no").Addr})}
	s.store = must(store.Open(ctx, s.redis, store.Config{DisableAfter: time.Hour}))
	s.archive = &slowArchive{Archive: must(archive.Open(ctx, filepath.Join(t.TempDir(), "archive.db")))}
	s.History = history.New(s.store, nil, history.Config{Retention: time.Hour, Archive: s.archive}, slog.Default())
	t.Cleanup(func() {
		check(t, doctor.Invariant(context.Background(), s.store))
		s.store.Close()
		check(t, errors.Join(s.archive.Close(), s.redis.Close()))
	})

	limits := store.Limits{ID: "orders", MaxInFlight: 1, Timeout: 60_000}
	check(t, s.store.SaveLane(ctx, store.LaneChange{Lane: store.Lane{Tenant: "acme"}, Document: []byte("{}"), Limits: limits, Status: store.Active}))
	s.event = s.publish("order-1", 1)
	s.attempt(store.Failed)
	return s
}

func (s *scene) publish(id string, lanes ...int) *store.Event {
	e := &store.Event{Tenant: "acme", CallerID: id, Type: "order.created", Lanes: lanes}
	e.SetData([]byte(`"private"`))
	version := must(s.store.Tenant(s.t.Context(), "acme")).Version
	check(s.t, s.store.Accept(s.t.Context(), &store.Publication{Tenant: "acme", Version: version, Events: []*store.Event{e}}))
	return e
}

func (s *scene) claim() *store.Claim {
	return must(s.store.PartitionOf("acme").NewTurn(nil, []store.Call{{Lane: lane}}, 1<<30).Take(s.t.Context()))[0]
}

func (s *scene) settle(result store.Result) {
	must(s.store.PartitionOf("acme").NewTurn([]*store.Result{&result}, nil, 0).Take(s.t.Context()))
}

func (s *scene) attempt(outcome store.Outcome) {
	s.settle(store.Result{Claim: s.claim(), Outcome: outcome, Attempt: &store.Attempt{StartedAt: time.Now()}})
}

func (s *scene) move() error {
	_, err := s.Retire(s.t.Context(), s.store.PartitionOf("acme"))
	return err
}

// expect checks the one delivery that lists show, and how many events each tier has.
func (s *scene) expect(status store.Status, attempts int, inRedis, archived int64) {
	s.t.Helper()
	var got string
	for _, filter := range append([]store.Status{""}, store.Statuses...) {
		for _, d := range must(s.Deliveries(s.t.Context(), "acme", history.DeliveryFilter{Status: filter})).Data {
			got += fmt.Sprintf("%s after %d, ", d.Status, d.AttemptCount)
		}
	}
	got += fmt.Sprint(must(s.store.Count(s.t.Context(), "acme")), must(s.archive.Stats(s.t.Context())).Events)
	if want := strings.Repeat(fmt.Sprintf("%s after %d, ", status, attempts), 2) + fmt.Sprint(inRedis, archived); got != want {
		s.t.Fatalf("got %s, want %s", got, want)
	}
}

func TestAReplayDuringAMove(t *testing.T) {
	s := newScene(t)
	s.archive.meanwhile = func() { check(t, s.store.ReplayDelivery(t.Context(), s.event, lane.Number)) }
	check(t, s.move())
	s.expect(store.StatusPending, 1, 1, 1)
	s.attempt(store.Succeeded)
	s.expect(store.StatusSucceeded, 2, 1, 1)
	check(t, s.move())
	s.expect(store.StatusSucceeded, 2, 0, 1)
}

func TestAMoveThatAnotherOvertakes(t *testing.T) {
	s := newScene(t)
	s.archive.meanwhile = func() {
		check(t, s.store.ReplayDelivery(t.Context(), s.event, lane.Number))
		time.Sleep(time.Millisecond) // copies are ordered by the millisecond in which they finished
		s.attempt(store.Succeeded)
		check(t, s.move())
		s.publish("order-2")
	}
	check(t, s.move())
	s.expect(store.StatusSucceeded, 2, 1, 1)
}

func TestAMoveCutOffAfterItsPut(t *testing.T) {
	s := newScene(t)
	lost := errors.New("the reply was lost")
	s.archive.lostReply = lost
	if err := s.move(); !errors.Is(err, lost) || !errors.Is(s.ArchiveFault(), lost) {
		t.Fatalf("got %v and the fault %v, want the lost reply", err, s.ArchiveFault())
	}
	s.expect(store.StatusFailed, 1, 1, 1)
	check(t, errors.Join(s.move(), s.ArchiveFault()))
	s.expect(store.StatusFailed, 1, 0, 1)
}

func TestErasingAnEventDuringItsMove(t *testing.T) {
	s := newScene(t)
	s.archive.meanwhile = func() { check(t, s.EraseEvent(t.Context(), "acme", "order-1")) }
	check(t, s.move())
	if _, data := must(s.archive.Load(t.Context(), "acme", []store.Position{s.event.Position}, store.Whole))[0].Pack(); len(data) > 0 {
		t.Fatalf("the archive holds %q", data)
	}
	s.expect(store.StatusFailed, 1, 1, 1)
}

func TestErasingATenantDuringAMove(t *testing.T) {
	s, ctx := newScene(t), t.Context()
	s.archive.meanwhile = func() {
		check(t, s.store.EraseTenant(ctx, "acme"))
		job := must(s.store.Job(ctx, "acme", store.ErasureJob))
		for left := true; left; {
			var err error
			_, left, err = s.EraseSome(ctx, "acme", job.Before)
			check(t, err)
		}
		check(t, s.store.EndErasure(ctx, job))
	}
	check(t, s.move())
	if _, err := s.Event(ctx, "acme", "order-1"); !problem.Is(err, http.StatusNotFound) {
		t.Fatalf("got %v, want a 404", err)
	}
	if left := must(s.archive.Stats(ctx)).Events + must(s.redis.Exists(ctx, "pombo:{pombo-0}:tenants", "pombo:{pombo-0}:moved").Result()); left != 0 {
		t.Fatalf("%d traces are left", left)
	}
}

func TestAFillingRedisMovesEventsAtOnceAndSlowsPublishers(t *testing.T) {
	s, ctx := newScene(t), t.Context()
	s.History = history.New(s.store, nil, history.Config{Retention: time.Hour, Archive: s.archive, ArchiveAfter: time.Hour}, slog.Default())
	for range 2000 {
		s.publish("")
	}
	check(t, s.move())
	s.expect(store.StatusFailed, 1, 2001, 0)

	check(t, s.redis.SetRange(ctx, "ballast", 20<<20, "x").Err())
	check(t, s.store.MeasureMemory(ctx))
	check(t, s.redis.ConfigSet(ctx, "maxmemory", fmt.Sprint(s.store.Fullest().Used*100/75)).Err())
	check(t, s.store.MeasureMemory(ctx))
	impatient, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
	defer cancel()
	if s.AwaitRoom(impatient, "acme"); impatient.Err() == nil {
		t.Fatal("a publisher did not wait for the archive")
	}
	check(t, errors.Join(s.move(), s.move()))
	s.expect(store.StatusFailed, 1, 0, 2001)
}

func TestAReplayedEventCountsAsFinishedOnce(t *testing.T) {
	s := newScene(t)
	finished := func() int64 { return must(s.store.Survey(t.Context())).Finished }
	check(t, s.store.ReplayDelivery(t.Context(), s.event, lane.Number))
	whilePending := finished()
	s.attempt(store.Succeeded)
	if whilePending != 0 || finished() != 1 {
		t.Fatalf("got %d while it was pending and %d after, want 0 and 1", whilePending, finished())
	}
}

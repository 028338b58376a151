package backup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/archive"
	"github.com/pombo/pombo/internal/catalog"
	"github.com/pombo/pombo/internal/doctor"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/subscriptions"
)

var (
	keyring = must(subscriptions.ParseKeyring([]string{subscriptions.GenerateEncryptionKey()}))
	tenants = []string{"acme", "globex", "initech"}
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

func quietly(int64, int64) {}

func tiersOn(t *testing.T, client redis.UniversalClient, partitions int, withArchive bool) Tiers {
	t.Cleanup(func() { client.Close() })
	tiers := Tiers{Redis: client, Store: must(store.Open(t.Context(), client, store.Config{Partitions: partitions, HasArchive: withArchive, DisableAfter: time.Hour}))}
	t.Cleanup(tiers.Store.Close)
	if withArchive {
		tiers.Archive = must(archive.Open(t.Context(), filepath.Join(t.TempDir(), "archive.db")))
		t.Cleanup(func() { tiers.Archive.Close() })
	}
	return tiers
}

func emptyTiers(t *testing.T, partitions int, withArchive bool) Tiers {
	return tiersOn(t, redis.NewClient(&redis.Options{Addr: testservers.Redis(t, "--appendonly", "no").Addr}), partitions, withArchive)
}

func emptyCluster(t *testing.T) Tiers {
	addr := testservers.Redis(t, "--appendonly", "no", "--cluster-enabled", "yes", "--cluster-announce-ip", "127.0.0.1", "--cluster-port", testservers.FreePort(t)).Addr
	node := redis.NewClient(&redis.Options{Addr: addr})
	defer node.Close()
	check(t, node.ClusterAddSlotsRange(t.Context(), 0, 16383).Err())
	for !strings.Contains(must(node.ClusterInfo(t.Context()).Result()), "cluster_state:ok") {
		time.Sleep(20 * time.Millisecond)
	}
	return tiersOn(t, redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{addr}}), 0, true)
}

// usedTiers has, for each tenant, events that are archived, finished, waiting for
// a retry, in flight, scheduled and erased, and a running replay.
func usedTiers(t *testing.T) Tiers {
	ctx, tiers := t.Context(), emptyTiers(t, 1, true)
	s, p := tiers.Store, tiers.Store.Partitions()[0]
	must(subscriptions.NewRegistry(s, subscriptions.Config{Keyring: keyring}).CheckKeys(ctx))
	must(tiers.access().CreateKey(ctx, "ci", access.Publisher))
	must(catalog.New(tiers.Redis).Put(ctx, "order.created", catalog.Definition{Description: "An order", Example: []byte(`{"n":9007199254740993}`)}))
	for _, name := range tenants {
		must(tiers.access().CreateToken(ctx, name, time.Hour))
		lane, limits := store.Lane{Tenant: name}, store.Limits{ID: "orders", MaxInFlight: 4, Timeout: 60_000, Ordered: true}
		check(t, s.SaveLane(ctx, store.LaneChange{Lane: lane, Document: []byte(`{"url":"é\/"}`), Limits: limits, Status: store.Active}))
		lane.Number = 1
		publish := func(e *store.Event, outcome store.Outcome) *store.Event {
			e.Tenant, e.Type, e.Lanes = name, "order.created", []int{1}
			e.SetData([]byte(`{"z":1, "a":1.10}`))
			check(t, s.Accept(ctx, &store.Publication{Tenant: name, Version: must(s.Tenant(ctx, name)).Version, Events: []*store.Event{e}}))
			if claims := must(p.NewTurn(nil, []store.Call{{Lane: lane}}, 1<<30).Take(ctx)); outcome != "" {
				attempt := &store.Attempt{StartedAt: time.Now(), StatusCode: 500, ResponseBody: "\xff"}
				must(p.NewTurn([]*store.Result{{Claim: claims[0], Outcome: outcome, Attempt: attempt, Wait: time.Hour}}, nil, 0).Take(ctx))
			}
			return e
		}
		publish(&store.Event{CallerID: "first"}, store.Failed)
		finished := must(p.Finished(ctx, 0, 100, 1<<20, store.Whole))
		check(t, tiers.Archive.Put(ctx, finished.Records))
		must(p.Retire(ctx, finished, store.Archived))
		publish(&store.Event{}, store.Succeeded)
		check(t, s.EraseEvent(ctx, publish(&store.Event{}, store.Succeeded)))
		publish(&store.Event{OrderingKey: "a"}, store.Again)
		publish(&store.Event{OrderingKey: "a"}, "")
		publish(&store.Event{OrderingKey: "b"}, "")
		publish(&store.Event{DeliverAt: store.PositionAt(time.Now().Add(time.Hour))}, "")
		check(t, s.NoteExpired(ctx, map[string]store.Place{name: {Turn: 7, Position: 5}}))
		check(t, s.StartReplay(ctx, &store.Job{Tenant: name, ID: "rpl_1", Status: store.JobRunning, Lane: 1, Cursor: 9}, time.Hour, true))
	}
	return tiers
}

// contents describes all that must survive, a line for each thing.
func contents(t *testing.T, tiers Tiers) (lines []string) {
	ctx, h := t.Context(), tiers.history()
	add := func(things ...any) { lines = append(lines, string(must(json.Marshal(things)))) }
	add(tiers.Store.ID(), must(tiers.access().Dump(ctx)), must(catalog.New(tiers.Redis).All(ctx)),
		slices.Collect(maps.Keys(must(tiers.Store.KeysInUse(ctx)))), must(tiers.Store.Tenants(ctx, store.LastPosition, -1)))
	for _, name := range tenants {
		tenant := must(tiers.Store.TenantWithLanes(ctx, name))
		lane := tenant.Lanes[0]
		add(must(h.Tenant(ctx, name)), tenant.Expired, lane.Document, lane.State.Limits, lane.State.Gate, must(tiers.Store.Job(ctx, name, "rpl_1")))
		add(must(h.Event(ctx, name, "first")), must(h.Feed(ctx, name, history.FeedFilter{})))
		for _, event := range must(h.Events(ctx, name, history.EventFilter{})).Data {
			add(event, event.Data)
		}
		for _, listed := range must(h.Deliveries(ctx, name, history.DeliveryFilter{})).Data {
			d := must(h.Delivery(ctx, name, listed.ID))
			if d.Reason != nil && (*d.Reason == history.Sending || *d.Reason == history.Queued) {
				d.Reason, d.Explanation, d.NextAttemptAt = nil, "", nil // an attempt in flight is made again
			}
			add(d)
		}
	}
	return lines
}

func exportOf(t *testing.T, tiers Tiers) []byte {
	var file bytes.Buffer
	must(Export(t.Context(), tiers, &file, quietly))
	return file.Bytes()
}

func importInto(t *testing.T, tiers Tiers, file []byte) error {
	_, err := Import(t.Context(), tiers, keyring, bytes.NewReader(file), quietly)
	return err
}

func sameContents(t *testing.T, got Tiers, want []string) {
	t.Helper()
	check(t, doctor.Invariant(t.Context(), got.Store))
	if lines := contents(t, got); !reflect.DeepEqual(lines, want) {
		t.Fatalf("got\n%s\nwant\n%s", strings.Join(lines, "\n"), strings.Join(want, "\n"))
	}
}

func TestImportIntoAnyShapeOfStore(t *testing.T) {
	source := usedTiers(t)
	file, want := exportOf(t, source), contents(t, source)
	if got := must(Verify(t.Context(), bytes.NewReader(file), quietly)); got != (Summary{Tenants: 3, Subscriptions: 3, Events: 21, Pending: 12}) {
		t.Fatalf("the export holds %+v", got)
	}
	for name, target := range map[string]Tiers{"no archive": emptyTiers(t, 1, false), "five partitions": emptyTiers(t, 5, true), "cluster": emptyCluster(t)} {
		t.Run(name, func(t *testing.T) {
			check(t, importInto(t, target, file))
			sameContents(t, target, want)
			if err := importInto(t, target, file); !errors.Is(err, ErrNotEmpty) {
				t.Fatalf("a second import: got %v, want ErrNotEmpty", err)
			}
		})
	}
}

func TestALaneMadeDuringTheExportKeepsItsNumber(t *testing.T) {
	ctx, source := t.Context(), emptyTiers(t, 1, false)
	s, p := source.Store, source.Store.Partitions()[0]
	subscribe := func(s *store.Store, id string) store.Lane {
		limits := store.Limits{ID: id, MaxInFlight: 1, Timeout: 60_000}
		version := must(s.Tenant(ctx, "acme")).Version
		check(t, s.SaveLane(ctx, store.LaneChange{Lane: store.Lane{Tenant: "acme"}, Version: version, Document: []byte(`{}`), Limits: limits, Status: store.Active}))
		lanes := must(s.TenantWithLanes(ctx, "acme")).Lanes
		return store.Lane{Tenant: "acme", Number: lanes[len(lanes)-1].Number}
	}
	events := make([]*store.Event, pageEvents+1)
	for i := range events {
		events[i] = &store.Event{Tenant: "acme", Type: "note"}
		events[i].SetData([]byte(`1`))
	}
	check(t, s.Accept(ctx, &store.Publication{Tenant: "acme", Events: events}))

	var file bytes.Buffer
	var late store.Lane
	must(Export(ctx, source, &file, func(done, _ int64) {
		if done == pageEvents {
			late = subscribe(s, "late")
			check(t, s.ReplayDelivery(ctx, events[pageEvents], late.Number))
			claims := must(p.NewTurn(nil, []store.Call{{Lane: late}}, 1<<30).Take(ctx))
			must(p.NewTurn([]*store.Result{{Claim: claims[0], Outcome: store.Succeeded, Attempt: &store.Attempt{StartedAt: time.Now()}}}, nil, 0).Take(ctx))
		}
	}))
	for _, withArchive := range []bool{false, true} {
		target := emptyTiers(t, 1, withArchive)
		check(t, importInto(t, target, file.Bytes()))
		if subscribe(target.Store, "next") == late {
			t.Errorf("with an archive: %t: a new subscription has taken over the deliveries of another", withArchive)
		}
	}
}

func TestImportedEventsExpireInOrderOfTime(t *testing.T) {
	target := emptyTiers(t, 1, false)
	check(t, importInto(t, target, exportOf(t, usedTiers(t))))
	finished := must(target.Store.Partitions()[0].Finished(t.Context(), -time.Hour, 100, 1<<20, store.Parts{})).Records
	if len(finished) != 9 || !slices.IsSortedFunc(finished, func(a, b *store.Record) int { return int(a.Finished - b.Finished) }) {
		t.Fatalf("got %d finished events, want 9 in order of time", len(finished))
	}
}

func TestAnImportCutShortIsNotServedAndCanBeRunAgain(t *testing.T) {
	source := usedTiers(t)
	file, want := exportOf(t, source), contents(t, source)
	for _, withArchive := range []bool{false, true} {
		target := emptyTiers(t, 2, withArchive)
		running := must(store.Open(t.Context(), target.Redis, store.Config{HasArchive: withArchive}))
		defer running.Close()
		for _, length := range []int{len(file) / 4, len(file) / 2, len(file) - 1} {
			if err := importInto(t, target, file[:length]); !errors.Is(err, ErrTruncated) {
				t.Fatalf("got %v, want ErrTruncated", err)
			}
		}

		check(t, running.MeasureMemory(t.Context()))
		_, exportErr := Export(t.Context(), target, io.Discard, quietly)
		for _, err := range []error{running.Whole(), running.Accept(t.Context(), &store.Publication{Tenant: "acme"}), exportErr} {
			if !errors.Is(err, store.ErrImporting) {
				t.Fatalf("got %v, want ErrImporting", err)
			}
		}
		if err := importInto(t, target, exportOf(t, source)); !errors.Is(err, ErrOtherImport) {
			t.Fatalf("got %v, want ErrOtherImport", err)
		}

		check(t, importInto(t, target, file))
		check(t, errors.Join(running.MeasureMemory(t.Context()), running.Whole()))
		target.Store = running
		sameContents(t, target, want)
	}
}

func TestImportNeedsTheEncryptionKeyAndRoom(t *testing.T) {
	file, target := exportOf(t, usedTiers(t)), emptyTiers(t, 1, false)
	other := must(subscriptions.ParseKeyring([]string{subscriptions.GenerateEncryptionKey()}))
	if _, err := Import(t.Context(), target, other, bytes.NewReader(file), quietly); err == nil || !strings.Contains(err.Error(), "--encryption-key") {
		t.Fatalf("got %v, want the flag named", err)
	}
	check(t, target.Store.Whole())

	check(t, target.Redis.SetRange(t.Context(), "ballast", 20<<20, "x").Err())
	check(t, target.Store.MeasureMemory(t.Context()))
	check(t, target.Redis.ConfigSet(t.Context(), "maxmemory", fmt.Sprint(target.Store.Fullest().Used*105/100)).Err())
	if err := importInto(t, target, file); !errors.Is(err, ErrTooLarge) {
		t.Fatalf("got %v, want ErrTooLarge", err)
	}
	check(t, target.Redis.ConfigSet(t.Context(), "maxmemory", "0").Err())
	check(t, importInto(t, target, file))
}

func TestEveryDamageIsNamed(t *testing.T) {
	file := exportOf(t, usedTiers(t))
	expect := func(what string, damaged []byte, want error) {
		t.Helper()
		if _, err := Verify(t.Context(), bytes.NewReader(damaged), quietly); !errors.Is(err, want) {
			t.Fatalf("%s: got %v, want %v", what, err, want)
		}
	}
	for i := 0; i < len(file); i += 1 + i/100 {
		expect(fmt.Sprint("cut at ", i), file[:i], ErrTruncated)
		if flipped := bytes.Clone(file); i >= len(magicWords) {
			flipped[i] ^= 0x40
			expect(fmt.Sprint("a flipped bit at ", i), flipped, ErrDamaged)
		}
	}
	expect("twice", slices.Concat(file, file), ErrDamaged)
	expect("CRLF", bytes.ReplaceAll(file, []byte("\n"), []byte("\r\n")), ErrDamaged)
	expect("JSON", []byte(`{"type":"order.created"}`), ErrNotAnExport)

	var later bytes.Buffer
	w := newFrameWriter(&later)
	w.writeJSON(headerFrame, header{Version: version + 1})
	check(t, w.flush())
	if _, err := Verify(t.Context(), &later, quietly); err == nil || !strings.Contains(err.Error(), fmt.Sprint("has version ", version+1)) {
		t.Fatalf("got %v, want the version named", err)
	}
}

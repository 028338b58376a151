package e2e

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/doctor"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

// Users cannot tell where an event is, so each of these runs on every kind of tier.
var tierCases = map[string]func(*testing.T, tierKind){
	"lists and filters":        tierLists,
	"the feed":                 tierFeed,
	"paging while events move": tierPagingWhileMoving,
	"single replay":            tierSingleReplay,
	"range replay":             tierRangeReplay,
	"changes racing moves":     tierRaces,
	"idempotency":              tierIdempotency,
	"erasing an event":         tierEraseEvent,
	"erasing a quoted event":   tierEraseQuotedEvent,
	"erasing a tenant":         tierEraseTenant,
	"retention":                tierRetention,
	"export and import":        tierBackup,
	"export beside traffic":    tierBackupBesideTraffic,
}

// A tierKind returns the flags for a new, empty archive of its kind.
type tierKind func(*testing.T) []string

func TestHistoryIsTheSameInEveryTier(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*testing.T) tierKind{
		"redis":    func(*testing.T) tierKind { return func(*testing.T) []string { return []string{"--archive", "none"} } },
		"sqlite":   func(*testing.T) tierKind { return func(*testing.T) []string { return nil } },
		"postgres": func(t *testing.T) tierKind { return newTierPostgres(t).flags },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			kind := prepare(t)
			for name, test := range tierCases {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					test(t, kind)
				})
			}
		})
	}
}

type tierPostgres struct {
	url   string
	admin *sql.DB
}

func newTierPostgres(t *testing.T) tierPostgres {
	url := testservers.Postgres(t)
	admin := testkit.Must(sql.Open("pgx", url))(t)
	t.Cleanup(func() { admin.Close() })
	return tierPostgres{url, admin}
}

func (p tierPostgres) flags(t *testing.T) []string {
	schema := fmt.Sprintf("test_%x", rand.Uint64())
	testkit.Must(p.admin.Exec("CREATE SCHEMA " + schema))(t)
	return []string{"--archive", p.url + "&search_path=" + schema}
}

// A tierNode is a service whose events move to its archive as soon as they finish.
type tierNode struct {
	*testkit.Service
	t       *testing.T
	acme    client.Tenant
	storage []string // the flags that find its stores
}

func (kind tierKind) storage(t *testing.T) []string {
	return append(kind(t), "--data-dir", t.TempDir(), "--encryption-key", testkit.EncryptionKey)
}

func (kind tierKind) start(t *testing.T, flags ...string) *tierNode {
	return startTierNode(t, kind.storage(t), flags...)
}

func startTierNode(t *testing.T, storage []string, flags ...string) *tierNode {
	pombo := testkit.Start(t, append(append(flags, "--archive-after", "0s", "--breaker-threshold", "100000"), storage...)...)
	t.Cleanup(func() {
		if err := doctor.Invariant(context.Background(), pombo.App.Stores.Store); err != nil {
			t.Error(err)
		}
	})
	return &tierNode{pombo, t, pombo.Tenant("acme"), storage}
}

// move takes a step at once, sparing the wait for the node's own next one.
func (n *tierNode) move() error {
	_, err := n.App.Services.History.Retire(context.Background(), n.App.Stores.Store.PartitionOf("acme"))
	return err
}

// settle waits until every finished event has left for the archive, if there is one.
func (n *tierNode) settle() {
	n.t.Helper()
	testkit.Eventually(n.t, "events to move", func() bool {
		return n.App.Stores.Archive == nil || n.move() == nil && testkit.Must(n.App.Stores.Store.Survey(n.t.Context()))(n.t).Finished == 0
	})
}

// keepMoving races a second mover against the node's own until the test ends.
func (n *tierNode) keepMoving() {
	if n.App.Stores.Archive == nil {
		return
	}
	var moving sync.WaitGroup
	n.t.Cleanup(moving.Wait)
	moving.Go(func() {
		for n.t.Context().Err() == nil {
			if err := n.move(); err != nil {
				n.t.Error(err)
				return
			}
		}
	})
}

func (n *tierNode) events(filter client.EventFilter) (ids []string) {
	n.t.Helper()
	for _, e := range testkit.Must(client.Collect(n.acme.Events(n.t.Context(), filter)))(n.t) {
		ids = append(ids, e.ID)
	}
	return ids
}

func (n *tierNode) deliveries(filter client.DeliveryFilter) []client.Delivery {
	n.t.Helper()
	return testkit.Must(client.Collect(n.acme.Deliveries(n.t.Context(), filter)))(n.t)
}

// feed reads to the end, and returns the ids and the last cursor.
func (n *tierNode) feed(q client.FeedQuery) (ids []string, cursor string) {
	n.t.Helper()
	for {
		page := testkit.Must(n.acme.Feed(n.t.Context(), q))(n.t)
		if q.Cursor = page.NextCursor; len(page.Events) == 0 {
			return ids, q.Cursor
		}
		for _, e := range page.Events {
			ids = append(ids, e.ID)
		}
	}
}

// publishMany publishes numbered events in one batch.
func (n *tierNode) publishMany(count int) (ids []string) {
	n.t.Helper()
	events := make([]string, count)
	for i := range events {
		events[i] = fmt.Sprintf(`{"type":"order.created","data":%d}`, i)
	}
	answer := n.Call("POST", "/v1/tenants/acme/events/batch", `{"events":[`+strings.Join(events, ",")+`]}`).Want(202)
	for _, receipt := range testkit.Decode[struct {
		Data []client.Receipt `json:"data"`
	}](answer).Data {
		ids = append(ids, receipt.ID)
	}
	return ids
}

func (n *tierNode) same(what string, got, want any) {
	n.t.Helper()
	if !reflect.DeepEqual(got, want) {
		n.t.Fatalf("%s: got\n%.3000s\nwant\n%.3000s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// archived returns how many of the tenant's events the archive holds.
func (n *tierNode) archived() int {
	if n.App.Stores.Archive == nil {
		return 0
	}
	return len(testkit.Must(n.App.Stores.Archive.Events(n.t.Context(), store.EventQuery{Tenant: "acme", To: store.LastPosition, Limit: 1000}))(n.t))
}

// keys returns the names of the tenant's keys in Redis that do not expire.
func (n *tierNode) keys() (names []string) {
	redis := n.App.Stores.Redis
	for _, key := range testkit.Must(redis.Keys(n.t.Context(), "pombo:*:acme/*").Result())(n.t) {
		if redis.TTL(n.t.Context(), key).Val() == -1 {
			_, name, _ := strings.Cut(key, "acme/")
			names = append(names, name)
		}
	}
	return names
}

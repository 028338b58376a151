package backup_test

import (
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/doctor"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

func run(t *testing.T, command *exec.Cmd) {
	t.Helper()
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
}

func pombo(t *testing.T, database string, args ...string) {
	t.Helper()
	run(t, exec.Command(testkit.Binary(t), append(args, "--data-dir", t.TempDir(), "--database", database, "--encryption-key", testkit.EncryptionKey)...))
}

func sqliteFile(t testing.TB) string { return filepath.Join(t.TempDir(), "pombo.db") }

func byExport(t *testing.T, from, to string) {
	file := filepath.Join(t.TempDir(), "pombo.backup")
	pombo(t, from, "export", file)
	pombo(t, to, "import", file)
}

// These are the ways that docs/backup.md gives.
var copies = map[string]struct {
	database func(testing.TB) string
	copy     func(t *testing.T, from, to string)
}{
	"an export of SQLite":     {sqliteFile, byExport},
	"an export of PostgreSQL": {testservers.Database, byExport},
	"VACUUM INTO": {sqliteFile, func(t *testing.T, from, to string) {
		run(t, exec.Command(testservers.Require(t, "sqlite3"), from, "VACUUM INTO '"+to+"'"))
	}},
	"pg_dump": {testservers.Database, func(t *testing.T, from, to string) {
		file := filepath.Join(t.TempDir(), "pombo.dump")
		run(t, testservers.PostgresTool(t, "pg_dump", "--format=custom", "--file="+file, from))
		run(t, testservers.PostgresTool(t, "pg_restore", "--no-owner", "--dbname="+to, file))
	}},
}

// keepBusy publishes numbers from 0 up until stop is called.
func keepBusy(t *testing.T, tenant client.Tenant) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for i := 0; ctx.Err() == nil; i++ {
			if _, err := tenant.Publish(ctx, client.Event{Type: "count", Data: fmt.Append(nil, i)}); err != nil && ctx.Err() == nil {
				t.Error(err)
			}
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func TestACopyOfABusyServiceRestoresItsMoment(t *testing.T) {
	for name, way := range copies {
		t.Run(name, func(t *testing.T) {
			from, to, busy, quiet := way.database(t), way.database(t), testkit.NewReceiver(t), testkit.NewReceiver(t)
			testkit.Binary(t) // before the load starts, since the first call builds it
			node := testkit.Start(t, "--database", from)
			node.Subscribe("busy", busy.URL)
			sub := node.Subscribe("acme", quiet.URL)
			erased := node.Publish("acme", "note", `"personal"`)
			node.AwaitStatus("acme", erased, client.Succeeded)
			testkit.Must(node.Tenant("acme").Pause(t.Context(), sub.ID))(t)
			pending := node.Publish("acme", "note", "1")

			stop := keepBusy(t, node.Tenant("busy"))
			before := len(busy.Await(50))
			way.copy(t, from, to)
			stop()
			testkit.Must(node.Tenant("acme").Resume(t.Context(), sub.ID))(t)
			node.AwaitStatus("acme", pending, client.Succeeded)
			node.Call("DELETE", "/v1/tenants/acme/events/"+erased, "").Want(http.StatusNoContent)
			later := node.Publish("late", "note", "2")
			node.App.Close()

			findings := doctor.Examine(t.Context(), doctor.Patient{Store: testkit.OpenStore(t, to, store.Config{})})
			if invariant := findings[len(findings)-1]; invariant.Check != "invariant" || invariant.Level != doctor.OK {
				t.Errorf("the copy has %+v", invariant)
			}
			node = testkit.Start(t, "--database", to)
			node.Call("GET", "/v1/tenants/acme/events/"+erased, "").Want(http.StatusOK, "personal")
			node.Call("GET", "/v1/tenants/late/events/"+later, "").Want(http.StatusNotFound)
			node.Call("GET", "/v1/tenants/acme/subscriptions/"+sub.ID+"/secret", "").Want(http.StatusOK, sub.Secret)
			testkit.Must(node.Tenant("acme").Resume(t.Context(), sub.ID))(t)
			if got := quiet.Await(3); got[1].EventID != pending || got[2].EventID != pending {
				t.Errorf("got %s and %s, want %s twice", got[1].EventID, got[2].EventID, pending)
			}
			node.AwaitIdle("busy")
			kept := testkit.Must(client.Collect(node.Tenant("busy").Events(t.Context(), client.EventFilter{})))(t)
			succeeded := testkit.Must(client.Collect(node.Tenant("busy").Deliveries(t.Context(), client.DeliveryFilter{Status: client.Succeeded})))(t)
			newest := node.Call("GET", "/v1/tenants/busy/events?limit=1", "").Body
			if len(kept) < before || len(succeeded) != len(kept) || !strings.Contains(newest, fmt.Sprintf(`"data":%d`, len(kept)-1)) {
				t.Errorf("%d events had arrived before the copy, which has %d, with %d delivered; its newest is %s", before, len(kept), len(succeeded), newest)
			}
		})
	}
}

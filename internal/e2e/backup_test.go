package e2e

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/app"
	"github.com/pombo/pombo/internal/cli"
	"github.com/pombo/pombo/internal/doctor"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

// awkwardData changes if anything parses it and writes it again.
const awkwardData = `{"z":1, "a":1.10,"n":9007199254740993,"s":"😀<&>\u0000"}`

// runCommand runs pombo, and ends the test unless it exits with status and says want.
func runCommand(t *testing.T, stdin []byte, status int, want string, args ...string) (stdout []byte) {
	t.Helper()
	var out, errs bytes.Buffer
	if got := cli.Run(t.Context(), args, bytes.NewReader(stdin), &out, &errs); got != status || !strings.Contains(errs.String()+out.String(), want) {
		t.Fatalf("pombo %s: got status %d and %s%.2000q, want %d and %q", args, got, &errs, &out, status, want)
	}
	return out.Bytes()
}

func wantSame(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got\n%.3000s\nwant\n%.3000s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// storageIn returns the flags of a new, empty store in "sqlite" or "postgres".
func storageIn(t *testing.T, database string) []string {
	testservers.Require(t, "redis-server")
	dir := t.TempDir()
	location := filepath.Join(dir, "pombo.db")
	if database == "postgres" {
		location = testservers.Database(t)
	}
	return []string{"--data-dir", dir, "--database", location, "--encryption-key", testkit.EncryptionKey}
}

func feedIDs(t *testing.T, tenant client.Tenant, cursor string) (ids []string, last string) {
	t.Helper()
	for {
		page := testkit.Must(tenant.Feed(t.Context(), client.FeedQuery{Cursor: cursor}))(t)
		if cursor = page.NextCursor; len(page.Events) == 0 {
			return ids, cursor
		}
		for _, e := range page.Events {
			ids = append(ids, e.ID)
		}
	}
}

func deliveriesOf(t *testing.T, tenant client.Tenant, filter client.DeliveryFilter) []client.Delivery {
	t.Helper()
	return testkit.Must(client.Collect(tenant.Deliveries(t.Context(), filter)))(t)
}

// fillHistory gives acme 30 events, whose deliveries end in each way or stay pending.
func fillHistory(t *testing.T, pombo *testkit.Service) {
	pombo.Subscribe("acme", testkit.NewReceiver(t).URL, `"id":"all"`)
	pombo.Subscribe("acme", testkit.NewReceiver(t, 400).URL, `"id":"refusing"`, `"event_types":["b"]`)
	pombo.Subscribe("acme", testkit.NewReceiver(t).URL, `"id":"paused"`, `"event_types":["c"]`, `"paused":true`)
	pombo.Subscribe("acme", testkit.NewReceiver(t).URL, `"id":"deleted"`, `"event_types":["a"]`, `"paused":true`)
	pombo.Publish("globex", "a", "0")
	for i := range 30 {
		pombo.Publish("acme", string("abc"[i%3]), awkwardData, fmt.Sprintf(`"id":"order-%d"`, i))
	}
	pombo.Call("DELETE", "/v1/tenants/acme/subscriptions/deleted", "").Want(http.StatusNoContent)
	testkit.Eventually(t, "all but the paused deliveries to finish", func() bool {
		return len(deliveriesOf(t, pombo.Tenant("acme"), client.DeliveryFilter{Status: "pending"})) == 10
	})
	pombo.Call("DELETE", "/v1/tenants/acme/events/order-1", "").Want(http.StatusNoContent)
}

func TestAnExportMovesEverythingBetweenDatabases(t *testing.T) {
	t.Parallel()
	for from, into := range map[string]string{"sqlite": "postgres", "postgres": "sqlite"} {
		t.Run(from+" to "+into, func(t *testing.T) {
			t.Parallel()
			source, target, file := storageIn(t, from), storageIn(t, into), filepath.Join(t.TempDir(), "pombo.backup")
			pombo := testkit.Start(t, append(source, "--breaker-threshold", "1000")...)
			fillHistory(t, pombo)
			key := testkit.Must(pombo.CreateKey(t.Context(), "support", "viewer"))(t).Key
			token := testkit.Must(pombo.Tenant("acme").CreateToken(t.Context(), time.Hour))(t).Token
			pombo.Call("PUT", "/v1/event-types/typed", `{"schema":{"type":"string"}}`).Want(http.StatusOK)
			_, cursor := feedIDs(t, pombo.Tenant("acme"), "")
			runCommand(t, nil, 0, "with 10 deliveries pending", append([]string{"export", file}, source...)...)
			runCommand(t, nil, 0, "3 subscriptions", append([]string{"import", file}, target...)...)

			restored := testkit.Start(t, target...)
			paths := []string{"", "/events?limit=250", "/deliveries?limit=250", "/feed", "/feed?cursor=" + cursor, "/subscriptions/paused", "/subscriptions/all/secret"}
			for _, d := range deliveriesOf(t, pombo.Tenant("acme"), client.DeliveryFilter{}) {
				paths = append(paths, "/deliveries/"+d.ID)
			}
			for _, path := range paths {
				wantSame(t, path, restored.Call("GET", "/v1/tenants/acme"+path, "").Want(http.StatusOK).Body, pombo.Call("GET", "/v1/tenants/acme"+path, "").Body)
			}
			restored.As(key).Call("GET", "/v1/tenants", "").Want(http.StatusOK, "globex")
			restored.As(token).Call("GET", "/v1/tenants/acme/events/order-0", "").Want(http.StatusOK, awkwardData)
			restored.Call("POST", "/v1/tenants/acme/events", `{"type":"typed","data":1}`).Want(http.StatusUnprocessableEntity)
			restored.Call("POST", "/v1/tenants/acme/events", `{"type":"a","data":1,"id":"order-0"}`).Want(http.StatusConflict)
			restored.Call("POST", "/v1/tenants/initech/events", `{"type":"a","data":1}`).Want(http.StatusAccepted)

			testkit.Must(restored.Tenant("acme").Resume(t.Context(), "paused"))(t)
			restored.AwaitIdle("acme")
			wantSame(t, "deliveries that were pending", len(deliveriesOf(t, restored.Tenant("acme"), client.DeliveryFilter{SubscriptionID: "paused", Status: "succeeded"})), 10)
			wantSame(t, "the invariant", doctor.Invariant(t.Context(), restored.App.Stores.Store), nil)
		})
	}
}

func TestAnExportBesideTrafficIsOneMoment(t *testing.T) {
	t.Parallel()
	for _, database := range []string{"sqlite", "postgres"} {
		t.Run(database, func(t *testing.T) {
			t.Parallel()
			source, target := storageIn(t, database), storageIn(t, database)
			pombo := testkit.Start(t, source...)
			pombo.Subscribe("acme", testkit.NewReceiver(t).URL, `"ordered":true`)
			batch := `{"events":[` + strings.Repeat(`{"type":"a","data":1},`, 99) + `{"type":"a","data":1}]}`
			pombo.Call("POST", "/v1/tenants/acme/events/batch", batch).Want(http.StatusAccepted)
			before, _ := feedIDs(t, pombo.Tenant("acme"), "")
			var traffic sync.WaitGroup
			traffic.Go(func() {
				for range 50 {
					pombo.Publish("acme", "a", "2")
				}
			})
			file := runCommand(t, nil, 0, "Exported", append([]string{"export"}, source...)...)
			traffic.Wait()

			runCommand(t, file, 0, "Imported", append([]string{"import", "-"}, target...)...)
			restored := testkit.Start(t, target...)
			restored.AwaitIdle("acme")
			fed, _ := feedIDs(t, restored.Tenant("acme"), "")
			wantSame(t, "events accepted before the export", fed[:min(len(fed), len(before))], before)
			wantSame(t, "succeeded", len(deliveriesOf(t, restored.Tenant("acme"), client.DeliveryFilter{Status: "succeeded"})), len(fed))
			wantSame(t, "the invariant", doctor.Invariant(t.Context(), restored.App.Stores.Store), nil)
		})
	}
}

func TestBackupCommandsRefuseMistakes(t *testing.T) {
	t.Parallel()
	source, dir := storageIn(t, "sqlite"), t.TempDir()
	pombo := testkit.Start(t, source...)
	fillHistory(t, pombo)
	file, notes, target := filepath.Join(dir, "pombo.backup"), filepath.Join(dir, "notes.txt"), filepath.Join(dir, "restored")
	write := func(name string, data []byte) { wantSame(t, "error", os.WriteFile(name, data, 0o600), nil) }
	write(notes, []byte("keep me"))

	for range 2 { // reading needs no key, and an export replaces another
		runCommand(t, nil, 0, "Exported", "export", file, source[0], source[1])
	}
	wantSame(t, "the export's mode", testkit.Must(os.Stat(file))(t).Mode().Perm(), os.FileMode(0o600))
	runCommand(t, nil, 1, "is not an export", append([]string{"export", notes}, source...)...)
	runCommand(t, nil, 1, "is not pombo's data directory", "export", "--data-dir", target)
	runCommand(t, nil, 1, "not a pombo export", "import", notes, "--data-dir", target)
	whole := testkit.Must(os.ReadFile(file))(t)
	write(notes, whole[:len(whole)/2])
	runCommand(t, nil, 1, "truncated", "import", notes, "--data-dir", target)
	wantSame(t, "files", len(testkit.Must(os.ReadDir(dir))(t)), 2)

	served := storageIn(t, "postgres")
	testkit.Start(t, served...)
	runCommand(t, nil, 1, "stop them first", append([]string{"import", file, "--data-dir", t.TempDir()}, served[2:]...)...)

	runCommand(t, nil, 1, "--encryption-key", "import", file, "--data-dir", target)
	storage := []string{"--data-dir", target, "--database", filepath.Join(target, "pombo.db"), "--encryption-key", testkit.EncryptionKey}
	runCommand(t, whole[:len(whole)*3/4], 1, "truncated", append([]string{"import", "-"}, storage...)...)
	wantRefusal(t, "run it again", storage...)
	for _, command := range []string{"export", "doctor"} {
		runCommand(t, nil, 1, "run it again", append([]string{command}, storage...)...)
	}
	runCommand(t, nil, 0, "Imported", append([]string{"import", file}, storage...)...)
	runCommand(t, nil, 1, "not empty", append([]string{"import", file}, storage...)...)
	const events = "/v1/tenants/acme/events?limit=250"
	wantSame(t, "events", testkit.Start(t, storage...).Call("GET", events, "").Body, pombo.Call("GET", events, "").Body)
}

// wantRefusal ends the test unless a node refuses to start, and says want.
func wantRefusal(t *testing.T, want string, flags ...string) {
	t.Helper()
	settings := testkit.Must(app.ParseSettings(slices.Concat(flags, []string{"--listen", "127.0.0.1:0", "--api-key", testkit.AdminKey})...))(t)
	node, err := app.Start(t.Context(), settings, slog.New(slog.DiscardHandler))
	if err == nil {
		node.Close()
	}
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want a refusal that says %q", err, want)
	}
}

func TestAnExportRemovesTheDraftsOfKilledOnes(t *testing.T) {
	t.Parallel()
	source, dir := storageIn(t, "sqlite"), t.TempDir()
	testkit.Start(t, source...)
	whole := runCommand(t, nil, 0, "Exported", append([]string{"export"}, source...)...)
	for name, content := range map[string][]byte{"killed.1.partial": whole[:40], "early.2.partial": nil, "running.3.partial": whole[:40], "other.4.partial": []byte("keep me")} {
		wantSame(t, "error", os.WriteFile(filepath.Join(dir, name), content, 0o600), nil)
	}
	running := flock.New(filepath.Join(dir, "running.3.partial"))
	wantSame(t, "error", running.Lock(), nil)
	defer running.Close()

	runCommand(t, nil, 0, "Exported", append([]string{"export", filepath.Join(dir, "today")}, source...)...)
	var left []string
	for _, entry := range testkit.Must(os.ReadDir(dir))(t) {
		left = append(left, entry.Name())
	}
	wantSame(t, "files", left, []string{"other.4.partial", "running.3.partial", "today"})
}

//go:build fixtures

package e2e

import (
	"errors"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/app"
	"github.com/pombo/pombo/internal/datadir"
	"github.com/pombo/pombo/internal/testkit"
)

// TestMakeFormat1 writes the fixtures again, which is right only while no release
// has written format 1. Use Redis 7.0, whose files every later one reads:
//
//	go test -tags fixtures -run TestMakeFormat1 ./internal/e2e
func TestMakeFormat1(t *testing.T) {
	dir := datadir.Dir(t.TempDir())
	var cursor string
	var due time.Time
	_ = t.Run("archived", func(t *testing.T) { cursor = makeFormat1Archived(t, dir) }) &&
		t.Run("in Redis", func(t *testing.T) { due = makeFormat1Pending(t, dir) }) &&
		t.Run("all due", func(t *testing.T) { passFormat1Time(t, dir, due) }) &&
		t.Run("saved", func(t *testing.T) { saveFormat1(t, dir, cursor) })
}

func publishFormat1(pombo *testkit.Service, id, eventType string, more ...string) string {
	return pombo.Publish("acme", eventType, tierData, append(more, `"id":"`+id+`"`)...)
}

func makeFormat1Archived(t *testing.T, dir datadir.Dir) (cursor string) {
	n := startTierNode(t, []string{"--data-dir", string(dir)}, format1Flags(testkit.NewReceiver(t, 200, 400, 200))...)
	n.Call("PUT", "/v1/event-types/now", `{"schema":{"type":"object"}}`).Want(http.StatusOK)
	n.same("error", n.App.Services.Access.Restore(t.Context(), access.Stored{
		Keys:   map[access.Digest]access.Key{access.DigestOf(format1Key): {ID: "key_1", Name: "support", Role: access.Viewer, CreatedAt: time.Now()}},
		Tokens: map[access.Digest]access.Token{access.DigestOf(format1Token): {ID: "tok_1", Tenant: "acme", CreatedAt: time.Now(), ExpiresAt: time.Now().AddDate(100, 0, 0)}},
	}), nil)
	both := `"ordered":true,"secret":"` + format1Secret + `","headers":{"Authorization":"Bearer sealed"}`
	n.Subscribe("acme", "http://127.0.0.1/active", both, `"id":"active"`, `"event_types":["now"]`, `"retry_schedule":["3s"]`)
	n.Subscribe("acme", "http://127.0.0.1/paused", both, `"id":"paused"`, `"event_types":["later"]`, `"paused":true`)

	n.Publish("globex", "now", tierData)
	for _, id := range []string{"archived", "archived-failed", "erased"} {
		publishFormat1(n.Service, id, "now")
	}
	n.AwaitIdle("acme")
	n.Call("DELETE", "/v1/tenants/acme/events/erased", "").Want(http.StatusNoContent)
	n.settle()
	_, cursor = n.feed(client.FeedQuery{})
	return cursor
}

func makeFormat1Pending(t *testing.T, dir datadir.Dir) (due time.Time) {
	pombo := testkit.Start(t, append(format1Flags(testkit.NewReceiver(t, 200, 503)), "--data-dir", string(dir))...)
	pombo.AwaitStatus("acme", publishFormat1(pombo, "recent", "now"), "succeeded")
	pombo.AwaitDelivery("acme", publishFormat1(pombo, "retrying", "now"), func(d client.Delivery) bool { return d.AttemptCount == 1 })
	due = time.Now().Add(4 * time.Second)
	publishFormat1(pombo, "scheduled", "now", `"deliver_at":"`+due.Format(time.RFC3339Nano)+`"`)
	publishFormat1(pombo, "waiting-1", "later", `"ordering_key":"k"`)
	publishFormat1(pombo, "waiting-2", "later", `"ordering_key":"k"`)
	return due
}

// passFormat1Time moves the stored clock past every due time, with no worker
// running, so that the deliveries are overdue whatever a later machine's clock says.
func passFormat1Time(t *testing.T, dir datadir.Dir, due time.Time) {
	settings := testkit.Must(app.ParseSettings("--data-dir", string(dir)))(t)
	stores := testkit.Must(app.ReadStores(t.Context(), settings.StoreSettings, slog.Default()))(t)
	defer stores.Close()
	time.Sleep(time.Until(due.Add(2 * time.Second)))
	testkit.Must(stores.Store.Fence(t.Context(), "acme"))(t)
}

func saveFormat1(t *testing.T, dir datadir.Dir, cursor string) {
	kept := datadir.Dir(filepath.Join(format1Dir, "data"))
	if err := errors.Join(os.RemoveAll(format1Dir), os.MkdirAll(string(kept), 0o755)); err != nil {
		t.Fatal(err)
	}
	tierCommand(t, nil, 0, "4 deliveries pending", "export", filepath.Join(format1Dir, "export"), "--data-dir", string(dir))
	err := errors.Join(
		os.CopyFS(filepath.Join(kept.Redis(), "appendonlydir"), os.DirFS(filepath.Join(dir.Redis(), "appendonlydir"))),
		os.WriteFile(kept.Archive(), testkit.Must(os.ReadFile(dir.Archive()))(t), 0o644),
		os.WriteFile(filepath.Join(format1Dir, "cursor"), []byte(cursor), 0o644),
	)
	if err != nil {
		t.Fatal(err)
	}
}

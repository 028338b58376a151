package e2e

import (
	"bytes"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/app"
	"github.com/pombo/pombo/internal/cli"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

// tierCommand runs pombo, and ends the test unless it exits with status and says want.
func tierCommand(t *testing.T, stdin []byte, status int, want string, args ...string) (stdout []byte) {
	t.Helper()
	var out, errs bytes.Buffer
	if got := cli.Run(t.Context(), args, bytes.NewReader(stdin), &out, &errs); got != status || !strings.Contains(errs.String()+out.String(), want) {
		t.Fatalf("pombo %s: got status %d and %s%.2000q, want %d and %q", args, got, &errs, &out, status, want)
	}
	return out.Bytes()
}

func tierBackup(t *testing.T, kind tierKind) {
	n := kind.start(t)
	n.fill()
	key := testkit.Must(n.CreateKey(t.Context(), "support", "viewer"))(t).Key
	token := testkit.Must(n.acme.CreateToken(t.Context(), time.Hour))(t).Token
	n.Call("PUT", "/v1/event-types/typed", `{"schema":{"type":"string"}}`)
	_, cursor := n.feed(client.FeedQuery{})
	file, storage := filepath.Join(t.TempDir(), "pombo.backup"), kind.storage(t)
	tierCommand(t, nil, 0, "with 10 deliveries pending", append([]string{"export", file}, n.storage...)...)
	tierCommand(t, nil, 0, "3 subscriptions", append([]string{"import", file, "--partitions", "3"}, storage...)...)
	tierCommand(t, nil, 0, "partitions: 3", append([]string{"doctor"}, storage...)...)

	restored := startTierNode(t, storage)
	paths := []string{"", "/events?limit=250", "/deliveries?limit=250", "/feed", "/feed?cursor=" + cursor, "/subscriptions", "/subscriptions/all/secret"}
	for _, d := range n.deliveries(client.DeliveryFilter{}) {
		paths = append(paths, "/deliveries/"+d.ID)
	}
	for _, path := range paths {
		n.same(path, restored.Call("GET", "/v1/tenants/acme"+path, "").Want(http.StatusOK).Body, n.Call("GET", "/v1/tenants/acme"+path, "").Body)
	}
	restored.As(key).Call("GET", "/v1/tenants", "").Want(http.StatusOK, "globex")
	restored.As(token).Call("GET", "/v1/tenants/acme/events/order-0", "").Want(http.StatusOK)
	restored.Call("POST", "/v1/tenants/acme/events", `{"type":"typed","data":1}`).Want(http.StatusUnprocessableEntity)
	restored.Call("POST", "/v1/tenants/acme/events", `{"type":"a","data":1,"id":"order-0"}`).Want(http.StatusConflict)

	testkit.Must(restored.acme.Resume(t.Context(), "paused"))(t)
	restored.AwaitIdle("acme")
	n.same("deliveries that were pending", len(restored.deliveries(client.DeliveryFilter{SubscriptionID: "paused", Status: "succeeded"})), 10)
}

func tierBackupBesideTraffic(t *testing.T, kind tierKind) {
	n, receiver := kind.start(t), testkit.NewReceiver(t)
	n.Subscribe("acme", receiver.URL, `"ordered":true`)
	n.keepMoving()
	before := n.publishMany(300)
	var traffic sync.WaitGroup
	traffic.Go(func() {
		for range 20 {
			n.publishMany(2)
		}
	})
	file := tierCommand(t, nil, 0, "Exported", append([]string{"export"}, n.storage...)...)
	tierCommand(t, nil, 0, "every pending delivery has its place", append([]string{"doctor"}, n.storage...)...)
	traffic.Wait()

	// Into a service that is running already.
	restored := kind.start(t)
	tierCommand(t, file, 0, "Imported", append([]string{"import", "-"}, restored.storage...)...)
	restored.AwaitIdle("acme")
	fed, _ := restored.feed(client.FeedQuery{PageSize: 1000})
	n.same("events accepted before the export", fed[:min(len(fed), len(before))], before)
	n.same("succeeded", len(restored.deliveries(client.DeliveryFilter{Status: "succeeded", PageSize: 250})), len(fed))
}

func TestBackupCommandsRefuseMistakes(t *testing.T) {
	t.Parallel()
	n, dir := tierKind(func(*testing.T) []string { return []string{"--archive", "none"} }).start(t), t.TempDir()
	n.Subscribe("acme", testkit.NewReceiver(t).URL)
	n.publishMany(10)
	source := []string{"--data-dir", string(n.App.Settings.DataDir)}
	file, notes, target := filepath.Join(dir, "pombo.backup"), filepath.Join(dir, "notes.txt"), filepath.Join(dir, "restored")
	write := func(name string, data []byte) { n.same("error", os.WriteFile(name, data, 0o600), nil) }
	write(notes, []byte("keep me"))

	// Reading needs no key, and gives the store no archive.
	tierCommand(t, nil, 0, "Exported", append([]string{"export", file}, source...)...)
	tierCommand(t, nil, 0, "Exported", append([]string{"export", file}, source...)...)
	n.same("the export's mode", testkit.Must(os.Stat(file))(t).Mode().Perm(), os.FileMode(0o600))
	tierCommand(t, nil, 1, "checks failed: keys", append([]string{"doctor"}, source...)...)
	n.same("the store's archive", testkit.Must(n.App.Stores.Store.Pinned(t.Context(), "archive"))(t), "")

	tierCommand(t, nil, 1, "is not an export", append([]string{"export", notes}, source...)...)
	tierCommand(t, nil, 1, "is not pombo's data directory", "export", "--data-dir", target)
	tierCommand(t, nil, 1, "none of pombo's data", "doctor", "--redis", testservers.Redis(t).URL)
	tierCommand(t, nil, 1, "not a pombo export", "import", notes, "--data-dir", target)
	tierCommand(t, nil, 1, "not empty", append([]string{"import", file}, n.storage...)...)
	whole := testkit.Must(os.ReadFile(file))(t)
	write(notes, whole[:len(whole)/2])
	tierCommand(t, nil, 1, "truncated", "import", notes, "--data-dir", target)
	n.same("files", len(testkit.Must(os.ReadDir(dir))(t)), 2)

	tierCommand(t, nil, 1, "--encryption-key", "import", file, "--data-dir", target)
	storage := []string{"--data-dir", target, "--encryption-key", testkit.EncryptionKey}
	tierCommand(t, whole[:len(whole)/2], 1, "truncated", append([]string{"import", "-"}, storage...)...)
	settings := testkit.Must(app.ParseSettings(append(storage, "--listen", "127.0.0.1:0")...))(t)
	if _, err := app.Start(t.Context(), settings, slog.New(slog.DiscardHandler)); err == nil || !strings.Contains(err.Error(), "run it again") {
		t.Fatalf("serving half an import: got %v", err)
	}
	tierCommand(t, nil, 0, "Imported", append([]string{"import", file}, storage...)...)
	n.same("events", startTierNode(t, storage).events(client.EventFilter{}), n.events(client.EventFilter{}))
}

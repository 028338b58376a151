package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/doctor"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/signing"
	"github.com/pombo/pombo/subscriptions"
)

// testdata/format1 is a data directory of format 1 and its export, which every
// later version must open whole. The release that wrote format 1 made them, so they never change.
const (
	format1Dir    = "testdata/format1"
	format1Secret = "whsec_Zm9ybWF0IG9uZSdzIHNlY3JldCwgZm9yIHRlc3Rz"
	format1Key    = "pombo_viewer_key_of_format_1"
	format1Token  = "pombo_tok_token_of_format_1"
	format1Age    = "876000h"
)

func TestFormat1DataDirectoryOpens(t *testing.T) {
	t.Parallel()
	for _, database := range []string{"sqlite", "postgres"} {
		t.Run(database, func(t *testing.T) {
			t.Parallel()
			storage := storageIn(t, database)
			dir := storage[1]
			wantSame(t, "error", os.CopyFS(dir, os.DirFS(filepath.Join(format1Dir, "data"))), nil)
			wantRefusal(t, "--encryption-key", append(storage[:5:5], subscriptions.GenerateEncryptionKey())...)
			checkFormat1(t, storage)

			wantSame(t, "the old archive", testkit.Must(fs.Glob(os.DirFS(dir), "archive.db*"))(t), []string(nil))
			wantSame(t, "the old Redis", testkit.Must(fs.Glob(os.DirFS(dir), "redis/*"))(t), []string{"redis/appendonly.aof"})
			tombstone := testkit.Must(os.ReadFile(filepath.Join(dir, "redis/appendonly.aof")))(t)
			wantSame(t, "what old nodes load", string(bytes.Join(bytes.Fields(tombstone), []byte(" "))), "*4 $4 HSET $10 pombo:meta $6 format $1 2")
		})
	}
}

func TestFormat1ExportImports(t *testing.T) {
	t.Parallel()
	for _, database := range []string{"sqlite", "postgres"} {
		t.Run(database, func(t *testing.T) {
			t.Parallel()
			storage, file := storageIn(t, database), filepath.Join(format1Dir, "export")
			whole := testkit.Must(os.ReadFile(file))(t)
			runCommand(t, whole[:len(whole)-20], 1, "truncated", append([]string{"import", "-"}, storage...)...)
			runCommand(t, nil, 0, "4 deliveries pending", append([]string{"import", file}, storage...)...)
			checkFormat1(t, storage)
		})
	}
}

// checkFormat1 lets nothing age out. The receiver stands in as the egress proxy,
// so the stored URLs need no port and are never dialled.
func checkFormat1(t *testing.T, storage []string) {
	receiver := testkit.NewReceiver(t)
	pombo := testkit.Start(t, append(storage, "--retention", format1Age, "--disable-after", format1Age, "--egress-proxy", receiver.URL)...)
	acme := pombo.Tenant("acme")
	testkit.Must(acme.Resume(t.Context(), "paused"))(t)
	pombo.AwaitIdle("acme")

	keys := testkit.Must(signing.NewKeys(format1Secret))(t)
	sent := map[string][]string{}
	for _, r := range receiver.Requests() {
		wantSame(t, "the signature", signing.Verify(keys, r.Header.Get("X-Signature"), []byte(r.Body), time.Now(), time.Hour), nil)
		wantSame(t, "the rest of "+r.Body, r.Header.Get("Authorization") == "Bearer sealed" && strings.HasSuffix(r.Body, `"data":`+awkwardData+"}"), true)
		sent[r.URL.Path] = append(sent[r.URL.Path], r.EventID+" #"+r.Header.Get("X-Attempt"))
	}
	wantSame(t, "what was pending", sent, map[string][]string{
		"/active": {"retrying #2", "scheduled #1"},
		"/paused": {"waiting-1 #1", "waiting-2 #1"},
	})

	var history []string
	for _, d := range slices.Backward(deliveriesOf(t, acme, client.DeliveryFilter{})) {
		line := fmt.Sprint(d.EventID, " ", d.Status)
		for _, attempt := range testkit.Must(acme.Delivery(t.Context(), d.ID))(t).Attempts {
			line += fmt.Sprint(" ", attempt.StatusCode)
		}
		history = append(history, line)
	}
	wantSame(t, "deliveries", history, []string{
		"archived succeeded 200", "archived-failed failed 400", "erased succeeded 200", "recent succeeded 200",
		"retrying succeeded 503 200", "scheduled succeeded 200", "waiting-1 succeeded 200", "waiting-2 succeeded 200",
	})
	fed, _ := feedIDs(t, acme, string(testkit.Must(os.ReadFile(filepath.Join(format1Dir, "cursor")))(t)))
	wantSame(t, "the feed from a kept cursor", fed, []string{"recent", "retrying", "waiting-1", "waiting-2", "scheduled"})

	pombo.As(format1Token).Call("GET", "/v1/tenants/acme/events/archived", "").Want(http.StatusOK, awkwardData)
	pombo.As(format1Key).Call("GET", "/v1/tenants/acme/events/erased", "").Want(http.StatusOK, `"erased":true`)
	pombo.Call("GET", "/v1/tenants/globex/events/evt_01MBCNVMJXMX8ZTTCYJN9S90SR", "").Want(http.StatusOK, awkwardData)
	pombo.Call("POST", "/v1/tenants/acme/events", `{"id":"archived","type":"now","data":`+awkwardData+`}`).Want(http.StatusOK)
	pombo.Call("POST", "/v1/tenants/acme/events", `{"type":"now","data":"not an object"}`).Want(http.StatusUnprocessableEntity)
	testkit.Must(acme.StartReplay(t.Context(), "active", client.ReplayRange{Since: time.Unix(1, 0)}))(t)
	pombo.AwaitStatus("acme", "archived-failed", "succeeded")
	wantSame(t, "the invariant", doctor.Invariant(t.Context(), pombo.App.Stores.Store), nil)
}

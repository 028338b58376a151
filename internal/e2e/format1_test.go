package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/signing"
)

// testdata/format1 is a data directory of format version 1 and its export, which
// every later version must open whole. format1_make_test.go made them.
const (
	format1Dir    = "testdata/format1"
	format1Secret = "whsec_Zm9ybWF0IG9uZSdzIHNlY3JldCwgZm9yIHRlc3Rz"
	format1Key    = "pombo_viewer_key_of_format_1"
	format1Token  = "pombo_tok_token_of_format_1"
	format1Age    = "876000h"
)

// format1Flags let nothing age out. The receiver stands in as the egress proxy,
// so the stored URLs need no port and are never dialled.
func format1Flags(receiver *testkit.Receiver) []string {
	return []string{"--retention", format1Age, "--disable-after", format1Age, "--egress-proxy", receiver.URL}
}

func TestFormat1DataDirectoryOpens(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(format1Dir, "data"))); err != nil {
		t.Fatal(err)
	}
	checkFormat1(t, dir)
}

func TestFormat1ExportImports(t *testing.T) {
	t.Parallel()
	testservers.Require(t, "redis-server")
	dir := t.TempDir()
	tierCommand(t, nil, 0, "4 deliveries pending", "import", filepath.Join(format1Dir, "export"), "--data-dir", dir, "--encryption-key", testkit.EncryptionKey)
	checkFormat1(t, dir)
}

func checkFormat1(t *testing.T, dir string) {
	receiver := testkit.NewReceiver(t)
	n := startTierNode(t, []string{"--data-dir", dir}, format1Flags(receiver)...)
	testkit.Must(n.acme.Resume(t.Context(), "paused"))(t)
	n.AwaitIdle("acme")

	keys := testkit.Must(signing.NewKeys(format1Secret))(t)
	sent := map[string][]string{}
	for _, r := range receiver.Requests() {
		n.same("the signature", signing.Verify(keys, r.Header.Get("X-Signature"), []byte(r.Body), time.Now(), time.Hour), nil)
		n.same("the rest of "+r.Body, r.Header.Get("Authorization") == "Bearer sealed" && strings.HasSuffix(r.Body, `"data":`+tierData+"}"), true)
		sent[r.URL.Path] = append(sent[r.URL.Path], r.EventID+" #"+r.Header.Get("X-Attempt"))
	}
	n.same("what was pending", sent, map[string][]string{
		"/active": {"retrying #2", "scheduled #1"},
		"/paused": {"waiting-1 #1", "waiting-2 #1"},
	})

	var history []string
	for _, d := range slices.Backward(n.deliveries(client.DeliveryFilter{})) {
		line := fmt.Sprint(d.EventID, " ", d.Status)
		for _, attempt := range testkit.Must(n.acme.Delivery(t.Context(), d.ID))(t).Attempts {
			line += fmt.Sprint(" ", attempt.StatusCode)
		}
		history = append(history, line)
	}
	n.same("deliveries", history, []string{
		"archived succeeded 200", "archived-failed failed 400", "erased succeeded 200", "recent succeeded 200",
		"retrying succeeded 503 200", "scheduled succeeded 200", "waiting-1 succeeded 200", "waiting-2 succeeded 200",
	})
	fed, _ := n.feed(client.FeedQuery{Cursor: string(testkit.Must(os.ReadFile(filepath.Join(format1Dir, "cursor")))(t))})
	n.same("the feed from a kept cursor", fed, []string{"recent", "retrying", "waiting-1", "waiting-2", "scheduled"})

	n.As(format1Token).Call("GET", "/v1/tenants/acme/events/archived", "").Want(http.StatusOK, tierData)
	n.As(format1Key).Call("GET", "/v1/tenants/acme/events/erased", "").Want(http.StatusOK, `"erased":true`)
	generated := testkit.Must(client.Collect(n.Tenant("globex").Events(t.Context(), client.EventFilter{})))(t)[0].ID
	n.Call("GET", "/v1/tenants/globex/events/"+generated, "").Want(http.StatusOK, tierData)
	n.Call("POST", "/v1/tenants/acme/events", `{"id":"archived","type":"now","data":`+tierData+`}`).Want(http.StatusOK)
	n.Call("POST", "/v1/tenants/acme/events", `{"type":"now","data":"not an object"}`).Want(http.StatusUnprocessableEntity)
	n.same("failures that a replay sends again", n.replayAll("active", false), 1)
	n.AwaitStatus("acme", "archived-failed", "succeeded")
}

package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/doctor"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/signing"
)

// testdata/format2 is a database of format 2 and its export, which every later
// version must open whole. They never change once format 2 is released.
const (
	format2Dir    = "testdata/format2"
	format2Secret = "the secret of format two"
)

func TestFormat2DatabaseOpens(t *testing.T) {
	t.Parallel()
	storage := storageIn(t, "sqlite")
	wantSame(t, "error", os.CopyFS(storage[1], os.DirFS(filepath.Join(format2Dir, "data"))), nil)
	checkFormat2(t, storage)
}

func TestFormat2ExportImports(t *testing.T) {
	t.Parallel()
	for _, database := range []string{"sqlite", "postgres"} {
		t.Run(database, func(t *testing.T) {
			t.Parallel()
			storage := storageIn(t, database)
			runCommand(t, nil, 0, "3 deliveries pending", append([]string{"import", filepath.Join(format2Dir, "export")}, storage...)...)
			checkFormat2(t, storage)
		})
	}
}

// checkFormat2 goes about it as checkFormat1 does.
func checkFormat2(t *testing.T, storage []string) {
	// A running node expires these after 400 days, whatever its flags.
	db := testkit.OpenStore(t, storage[3], store.Config{}).DB()
	wantSame(t, "the trail", testkit.Count(t, db, "pombo_audit WHERE tenant = 'acme'"), 7)
	wantSame(t, "the usage", testkit.Count(t, db, "pombo_tenants WHERE name = 'acme' AND events = 5 AND attempts = 3 AND succeeded = 1 AND failed = 1"), 1)

	receiver := testkit.NewReceiver(t)
	pombo := testkit.Start(t, append(storage, "--retention", format1Age, "--disable-after", format1Age, "--egress-proxy", receiver.URL)...)
	acme := pombo.Tenant("acme")
	for _, id := range []string{"shaped", "batched"} {
		testkit.Must(acme.Resume(t.Context(), id))(t)
	}
	pombo.AwaitIdle("acme")

	keys, sent := testkit.Must(signing.NewKeys(format2Secret))(t), map[string]string{}
	for _, r := range receiver.Requests() {
		wantSame(t, "the signature", signing.Verify(keys, r.Header.Get("X-Signature"), []byte(r.Body), time.Now(), time.Hour), nil)
		user, password, _ := r.BasicAuth()
		sent[r.URL.Path] = strings.Join([]string{r.Header.Get("X-Attempt"), r.Header.Get("Webhook-Batch"), r.Header.Get("X-Old-Event"), user + password, r.Body}, " ")
	}
	wantSame(t, "what was pending", sent, map[string]string{"/moved": `2  paid shopsealed {"total":3}`, "/batched": `1 2   {"events":[4,5]}`})

	const base = "/v1/tenants/acme"
	delivered := pombo.AwaitStatus("acme", "delivered", client.Succeeded)
	pombo.Call("GET", base+"/deliveries/"+delivered.ID, "").Want(http.StatusOK, `/first"`, `"body":"{\"total\":1}"`)
	pombo.Call("GET", base+"/deliveries?tag=order:2", "").Want(http.StatusOK, `"event_id":"rejected"`, `"last_status_code":400`)
	pombo.Call("GET", base, "").Want(http.StatusOK, `"name":"Acme"`, "hooks@acme.example")
	pombo.Call("POST", base+"/events", `{"id":"delivered","type":"paid","data":{"amount":1}}`).Want(http.StatusOK)
	pombo.Call("POST", base+"/events", `{"type":"paid","data":"not an object"}`).Want(http.StatusUnprocessableEntity)
	credentials := strings.Fields(string(testkit.Must(os.ReadFile(filepath.Join(format2Dir, "credentials")))(t)))
	pombo.As(credentials[0]).Call("POST", base+"/deliveries/"+delivered.ID+"/replay", "").Want(http.StatusAccepted)
	pombo.As(credentials[1]).Call("POST", base+"/deliveries/"+delivered.ID+"/replay", "").Want(http.StatusForbidden, "read-only")
	wantSame(t, "the invariant", doctor.Invariant(t.Context(), pombo.App.Stores.Store), nil)
}

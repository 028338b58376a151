package cli_test

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

func TestAnEndpointWithALoginAPrivateCAAndAnOldSignature(t *testing.T) {
	t.Parallel()
	sh, service := acmeShell(t)
	admin := shellAt(t, service.URL, testkit.AdminKey)
	bank := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "pombo" || password != "pass word" || r.Header.Get("X-Old") == "" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.WriteHeader(http.StatusFound)
	}))
	t.Cleanup(bank.Close)
	ca := fileWith(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: bank.Certificate().Raw})))

	const profile = `{"algorithm":"hmac-sha1","content":"{body}","encoding":"hex","headers":{"X-Old":"{signature}"}}`
	holds(t, admin.reading(profile).ok("signing-profiles", "put", "old", "-")+admin.ok("signing-profiles"), "Open to replay true", "old - true X-Old")
	holds(t, sh.reading("short\n").ok("subscriptions", "create", bank.URL, "--id", "s", "--secret-file", "-", "--weak-secret", "--signing", "old",
		"--tls-ca", ca, "--basic-user", "pombo", "--auth-secret-file", fileWith(t, "\ufeffpass word\r\n"), "--success-statuses", "302",
		"--batch", "10", "--batch-wait", "2s", "--no-catch-up", "--transform", "data"),
		"Secret short ", "Signing old", "Auth basic", "Own CA true", "Also succeeds 302", "Batch 10 events, or after 2s", "Catch up false", "Transform data")
	holds(t, sh.ok("subscriptions", "test", "s"), "302 Found")
	holds(t, sh.reading(`{"n": 7}`).ok("subscriptions", "preview", "s", "--type", "a", "--data", "-", "--transform", "data.n"),
		"Authorization: (hidden)", `{"events":[7]}`)

	holds(t, sh.fails("subscriptions", "update", "s", "--basic-user", "other"), "--auth-secret-file: is required")
	holds(t, sh.fails("subscriptions", "update", "s", "--batch-wait", "1s"), "needs --batch")
	if got := sh.fails("subscriptions", "rotate", "s", "--secret-file", "hush"); strings.Contains(got, "hush") {
		t.Errorf("got %q", got)
	}
	holds(t, sh.reading("x").ok("subscriptions", "update", "s", "--oauth2-token-url", bank.URL, "--oauth2-client-id", "i", "--oauth2-scopes", "a,b",
		"--auth-secret-file", "-"), "Auth oauth2 "+bank.URL, "Scopes a, b", "Own CA true")
	got := decode[client.Subscription](sh, "subscriptions", "update", "s", "--no-auth", "--no-tls", "--batch", "0", "--signing", "")
	if got.Auth.Type != "" || got.TLS.HasCA || got.Batch.MaxEvents != 0 || got.Signing[0] != "pombo" {
		t.Errorf("got %+v", got)
	}
	holds(t, admin.ok("signing-profiles", "delete", "old"), "Deleted signing profile old.")
}

func TestSupportFindsAnOrderAndReplaysAllTenants(t *testing.T) {
	t.Parallel()
	acme, service := acmeShell(t)
	admin, receiver := shellAt(t, service.URL, testkit.AdminKey), testkit.NewReceiver(t, 400, 200)
	desk := shellAt(t, service.URL, admin.ok("keys", "create", "desk", "--role", "support"))
	service.Publish("acme", "a", "0")
	service.Subscribe("acme", receiver.URL, `"id":"billing"`)
	acme.reading(`{"id":"e","type":"a","data":1,"tags":["order:1"]}`).ok("publish", "-")
	failed := service.AwaitStatus("acme", "e", client.Failed)

	holds(t, desk.ok("search", "--tag", "order:1"), "acme "+failed.ID+" e a billing failed")
	holds(t, desk.ok("search", "events", "--id", "e"), "acme e a")
	holds(t, acme.ok("events", "get", "e"), "Tags order:1", "To billing failed ("+failed.ID+")")
	if body := acme.ok("deliveries", "get", failed.ID, "--body"); body != receiver.Requests()[0].Body || acme.ok("deliveries", "--tag", "other") != "" {
		t.Errorf("got %q", body)
	}
	holds(t, acme.ok("replay", "-s", "billing", "--since", "1h", "--dry-run"), "Would queue 2 deliveries.")
	holds(t, acme.fails("replay", "--all-tenants", "--since", "1h"), "cannot go with --tenant")
	holds(t, desk.fails("replay", "-s", "billing", "--since", "1h"), "--tenant")
	all := desk.with("--all-tenants", "--since", "1h", "--only", "failed")
	holds(t, all.ok("replay", "--dry-run")+all.ok("replay"), "Would queue 1 delivery.", "1 replay queued 1 delivery.")
	service.AwaitStatus("acme", "e", client.Succeeded)
	holds(t, acme.ok("replay", "list"), "billing completed 1 1 0 0")

	holds(t, admin.ok("tenants", "update", "acme", "--name", "Acme Ltd", "--emails", "a@acme.example, b@acme.example"), "E-mails a@acme.example, b@acme.example")
	holds(t, desk.ok("tenants", "--search", "ltd")+desk.ok("tenants", "get", "acme"), "0 Acme Ltd", "Name Acme Ltd")
	holds(t, desk.ok("usage", "--since", "2020-01-01"), "acme 2 2 1")
	holds(t, acme.ok("audit"), "support desk replay.started acme", "tenant.updated acme acme emails, name")

	reader := shellAt(t, service.URL, acme.ok("portal", "--token", "--read-only", "--actor", "user-42")).with("-t", "acme")
	holds(t, reader.fails("subscriptions", "pause", "billing")+acme.ok("portal", "list"), "read-only", "true user-42")
}

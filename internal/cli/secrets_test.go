package cli_test

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/datadir"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/signing"
)

func TestGoingOnAfterTheKeysFileIsLost(t *testing.T) {
	t.Parallel()
	dir, receiver := datadir.Dir(t.TempDir()), testkit.NewReceiver(t)
	storage := []string{"--data-dir", string(dir), "--database", ""}
	start := func() *testkit.Service {
		return testkit.Start(t, append([]string{"--encryption-key", "", "--api-key", ""}, storage...)...)
	}
	sh, node := plainShell(t).with(storage...), start()
	lost := node.Subscribe("acme", receiver.URL, `"headers":{"X-Token":"hunter2"}`)
	event := node.Publish("acme", "note", "1", `"deliver_at":"`+time.Now().Add(time.Hour).Format(time.RFC3339)+`"`)
	testkit.Must(node.Tenant("acme").Pause(t.Context(), lost.ID))(t)
	pending := node.Publish("acme", "note", "2")
	active := node.Subscribe("globex", receiver.URL)
	holds(t, sh.fails("reset-secrets", "--yes"), "a node is running")
	node.App.Close()

	if err := os.Remove(dir.KeysFile()); err != nil {
		t.Fatal(err)
	}
	holds(t, sh.fails("serve", "--listen", "127.0.0.1:0"), "restore "+dir.KeysFile(), "pombo reset-secrets")
	holds(t, sh.fails("serve", "--listen", "127.0.0.1:0", "--encryption-key", testkit.EncryptionKey), "this node lacks")
	holds(t, sh.fails("reset-secrets"), "add --yes")
	holds(t, sh.reading(sh.ok("export")).fails("import", "-"), "encryption key")
	if _, err := os.Stat(dir.KeysFile()); err == nil {
		t.Fatal("a refusal has written a new keys file")
	}

	holds(t, sh.ok("reset-secrets", "--yes"), "acme "+lost.ID, "globex "+active.ID)
	if again := sh.ok("reset-secrets", "--yes"); again != "" {
		t.Errorf("a second run replaced the secrets of %s", again)
	}
	node = start()
	node.Call("GET", "/v1/tenants/globex/subscriptions/"+active.ID, "").Want(http.StatusOK, `"status":"paused"`)
	node.AwaitStatus("acme", event, client.Pending)
	testkit.Must(node.Tenant("acme").Resume(t.Context(), lost.ID))(t)
	secret := testkit.Decode[struct {
		Secret string `json:"secret"`
	}](node.Call("GET", "/v1/tenants/acme/subscriptions/"+lost.ID+"/secret", "")).Secret
	got := receiver.Await(1)[0]
	if err := signing.Verify([]*signing.Key{testkit.Must(signing.NewKey(secret))(t)}, got.Header.Get("X-Signature"), []byte(got.Body), time.Now(), time.Hour); err != nil || got.EventID != pending || secret == lost.Secret || got.Header.Get("X-Token") != "" {
		t.Errorf("got %s with %v: %v", got.EventID, got.Header, err)
	}
	sh.ok("doctor")
}

func TestASecretComesFromAFile(t *testing.T) {
	service := testkit.Start(t, "--in-memory")
	sh := plainShell(t).with("--url", service.URL)
	for _, saved := range []string{testkit.AdminKey, "\ufeff" + testkit.AdminKey + "\r\n", "\xff\xfe" + strings.Join(strings.Split(testkit.AdminKey, ""), "\x00") + "\x00"} {
		t.Setenv("POMBO_API_KEY_FILE", fileWith(t, saved))
		sh.ok("keys")
	}
	t.Setenv("POMBO_API_KEY_FILE", fileWith(t, "\n"))
	holds(t, sh.fails("keys"), "POMBO_API_KEY_FILE", "is empty")
	sh.ok("keys", "--api-key", testkit.AdminKey)
	t.Setenv("POMBO_API_KEY_FILE", "hunter2")
	if refusal := sh.fails("keys"); strings.Contains(refusal, "hunter2") || !strings.Contains(refusal, "no such file") {
		t.Errorf("got %s", refusal)
	}
	t.Setenv("POMBO_API_KEY", testkit.AdminKey)
	holds(t, sh.fails("keys"), "both set")
}

func TestTheStorageSettingsComeFromFiles(t *testing.T) {
	database := datadir.Dir(t.TempDir()).Database()
	testkit.Start(t, "--database", database)
	t.Setenv("POMBO_DATABASE_FILE", fileWith(t, database+"\n"))
	t.Setenv("POMBO_ENCRYPTION_KEY_FILE", fileWith(t, strings.Repeat("A", 43)+"=\r\n"+testkit.EncryptionKey+"\r\n"))
	holds(t, plainShell(t).ok("doctor"), database, "the encryption key opens every secret")
}

package cli_test

import (
	"testing"

	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

func TestDoctorWorksBesideAServiceAndAfterItsDeath(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	sh := plainShell(t).with("--data-dir", dir, "--encryption-key", testkit.EncryptionKey)
	holds(t, sh.fails("doctor"), "is not pombo's data directory")

	service := testkit.StartBinary(t, "--data-dir", dir, "--database", "")
	service.Subscribe("acme", "http://127.0.0.1:1", `"paused":true`)
	service.Publish("acme", "note", "1")
	holds(t, sh.ok("doctor"), "ok database SQLite", "ok queue Redis answers", "1 pending", "nodes running: 1", "ok invariant")
	service.Process.Kill()
	holds(t, sh.ok("doctor"), "ok queue not checked", "1 pending")
}

func TestDoctorFailsOnARedisThatIsAway(t *testing.T) {
	t.Parallel()
	queue := testservers.Redis(t)
	flags := []string{"--redis", queue.URL, "--database", t.TempDir() + "/pombo.db", "--encryption-key", testkit.EncryptionKey}
	testkit.Start(t, flags...)
	sh := plainShell(t).with(flags...)
	holds(t, sh.ok("doctor"), "ok queue Redis answers")
	queue.Kill()
	holds(t, sh.fails("doctor"), "these checks failed: queue")
}

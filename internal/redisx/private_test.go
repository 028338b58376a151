//go:build unix

package redisx_test

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/datadir"
	"github.com/pombo/pombo/internal/redisx"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

func tryPrivate(t *testing.T, dir string) (*redisx.Private, error) {
	return redisx.StartPrivate(t.Context(), dir, slog.New(slog.DiscardHandler))
}

func startPrivate(t *testing.T, dir string) (*redisx.Private, *redis.Client) {
	t.Helper()
	testservers.Require(t, "redis-server")
	private := testkit.Must(tryPrivate(t, dir))(t)
	t.Cleanup(private.Stop)
	return private, open(t, private.Dial).(*redis.Client)
}

// pidOf returns 0 while the server is away.
func pidOf(t *testing.T, client *redis.Client) int {
	pid, _ := strconv.Atoi(client.InfoMap(t.Context(), "server").Item("Server", "process_id"))
	return pid
}

func TestThePrivateServerSavesNothingAndIsOnlyItsOwners(t *testing.T) {
	dir := t.TempDir()
	private, client := startPrivate(t, dir)
	check(t, client.Set(t.Context(), "bird", "pigeon", 0).Err())
	if port := client.ConfigGet(t.Context(), "port").Val()["port"]; port != "0" {
		t.Errorf("it listens on port %q", port)
	}
	if mode := testkit.Must(os.Stat(filepath.Join(dir, "redis.sock")))(t).Mode().Perm(); mode != 0o600 {
		t.Errorf("its socket has mode %v", mode)
	}
	private.Stop()
	if _, client = startPrivate(t, dir); client.DBSize(t.Context()).Val() != 0 {
		t.Error("a key outlived the server")
	}
}

func TestAPrivateServerThatDiesIsStartedAgain(t *testing.T) {
	private, client := startPrivate(t, t.TempDir())
	pid := pidOf(t, client)
	for range 3 {
		killed := pid
		check(t, syscall.Kill(killed, syscall.SIGKILL))
		testkit.Eventually(t, "another server", func() bool {
			pid = pidOf(t, client)
			return pid != 0 && pid != killed && client.Ping(t.Context()).Err() == nil
		})
	}
	private.Stop()
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the server outlives Stop: %v", err)
	}
}

func TestADataDirectoryTooDeepForASocket(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("a [deep] directory/", 12))
	_, client := startPrivate(t, dir)

	dial, release, err := redisx.DialRunning(dir)
	check(t, err)
	defer release()
	if pid := pidOf(t, open(t, dial).(*redis.Client)); pid == 0 || pid != pidOf(t, client) {
		t.Errorf("DialRunning reached the process %d", pid)
	}
}

func TestWithNoRedisItSaysHowToGetOne(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := tryPrivate(t, t.TempDir())
	wantError(t, err, "sudo apt-get install redis-server")
	wantError(t, err, "--in-memory")
}

// Outside Linux a server outlives a pombo that is killed; on Linux a fork of it can.
func TestAServerLeftBehindIsEndedBeforeAnotherStarts(t *testing.T) {
	dir, forking := t.TempDir(), t.TempDir()
	script := "#!/bin/sh\n'" + testservers.Require(t, "redis-server") + "' \"$@\" &\nwait\n"
	check(t, os.WriteFile(filepath.Join(forking, "redis-server"), []byte(script), 0o700))
	path := os.Getenv("PATH")
	t.Setenv("PATH", forking+":"+path)
	pombo := testkit.StartBinary(t, "--data-dir", dir)
	t.Setenv("PATH", path)

	dial, release, err := redisx.DialRunning(datadir.Dir(dir).Queue())
	check(t, err)
	defer release()
	pombo.Process.Kill()
	orphan := open(t, dial).(*redis.Client).Conn()
	check(t, orphan.Ping(t.Context()).Err())

	_, client := startPrivate(t, datadir.Dir(dir).Queue())
	if orphan.Ping(t.Context()).Err() == nil {
		t.Error("two servers run on one directory")
	}
	check(t, client.Ping(t.Context()).Err())
}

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

	"github.com/pombo/pombo/internal/redisx"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

func tryPrivate(t *testing.T, dir string) (*redisx.Private, error) {
	return redisx.StartPrivate(t.Context(), dir, 64<<20, slog.New(slog.DiscardHandler))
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

func keep(t *testing.T, client *redis.Client) {
	t.Helper()
	check(t, client.Set(t.Context(), "kept", "ends in zeros\x00\x00", 0).Err())
}

func wantKept(t *testing.T, client *redis.Client) {
	t.Helper()
	if value, err := client.Get(t.Context(), "kept").Result(); value != "ends in zeros\x00\x00" {
		t.Errorf("an acknowledged write reads as %q, %v", value, err)
	}
}

func TestThePrivateServerIsDurableAndOnlyItsOwners(t *testing.T) {
	dir := t.TempDir()
	_, client := startPrivate(t, dir)
	check(t, redisx.CheckDurability(t.Context(), client, redisx.Standalone, redisx.Strict))
	if port := client.ConfigGet(t.Context(), "port").Val()["port"]; port != "0" {
		t.Errorf("it listens on port %q", port)
	}
	if mode := testkit.Must(os.Stat(filepath.Join(dir, "redis.sock")))(t).Mode().Perm(); mode != 0o600 {
		t.Errorf("its socket has mode %v", mode)
	}
}

func TestAPrivateServerThatDiesIsStartedAgain(t *testing.T) {
	private, client := startPrivate(t, t.TempDir())
	keep(t, client)
	pid := pidOf(t, client)
	for range 3 {
		killed := pid
		check(t, syscall.Kill(killed, syscall.SIGKILL))
		testkit.Eventually(t, "another server", func() bool {
			pid = pidOf(t, client)
			return pid != 0 && pid != killed && client.Ping(t.Context()).Err() == nil
		})
		wantKept(t, client)
	}
	private.Stop()
	if err := syscall.Kill(pid, 0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the server outlives Stop: %v", err)
	}
}

func TestADataDirectoryTooDeepForASocket(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("a [deep] directory/", 12))
	_, client := startPrivate(t, dir)
	keep(t, client)

	dial, release, err := redisx.DialRunning(dir)
	check(t, err)
	defer release()
	wantKept(t, open(t, dial).(*redis.Client))
}

// stoppedWithTail returns the directory of a server that kept one write, with more after it in its file.
func stoppedWithTail(t *testing.T, tail string) (dir string) {
	dir = t.TempDir()
	private, client := startPrivate(t, dir)
	keep(t, client)
	private.Stop()
	path := filepath.Join(dir, "appendonlydir", "appendonly.aof.1.incr.aof")
	check(t, os.WriteFile(path, append(testkit.Must(os.ReadFile(path))(t), tail...), 0o600))
	return dir
}

func TestATornAppendOnlyFileLosesNothing(t *testing.T) {
	const half = "*3\r\n$3\r\nSET\r\n$4\r\nkept\r\n$5\r\nto"
	for name, tail := range map[string]string{
		"half a command":     half,
		"half a transaction": "*1\r\n$5\r\nMULTI\r\n*2\r\n$3\r\nDEL\r\n$4\r\nkept\r\n",
		"zeros":              strings.Repeat("\x00", 200_000),
		"half, then zeros":   half + strings.Repeat("\x00", 4096),
	} {
		t.Run(name, func(t *testing.T) {
			_, client := startPrivate(t, stoppedWithTail(t, tail))
			wantKept(t, client)
		})
	}
}

func TestADamagedAppendOnlyFileIsLeftToTheOperator(t *testing.T) {
	_, err := tryPrivate(t, stoppedWithTail(t, "damage\r\n*1\r\n$4\r\nPING\r\n"))
	wantError(t, err, "check-aof --fix")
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

	dial, release, err := redisx.DialRunning(filepath.Join(dir, "redis"))
	check(t, err)
	defer release()
	pombo.Process.Kill()
	orphan := open(t, dial).(*redis.Client).Conn()
	check(t, orphan.Set(t.Context(), "orphan", "wrote", 0).Err())

	_, client := startPrivate(t, filepath.Join(dir, "redis"))
	if orphan.Ping(t.Context()).Err() == nil {
		t.Error("two servers run on one directory")
	}
	check(t, client.Get(t.Context(), "orphan").Err())
}

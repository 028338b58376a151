package redisx_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/redisx"
	"github.com/pombo/pombo/internal/testservers"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantError wants err to hold the text, or to be nil if the text is empty.
func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if (err == nil) != (text == "") || err != nil && !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want %q", err, text)
	}
}

func open(t *testing.T, dial redisx.Dialer) redis.UniversalClient {
	client := dial()
	t.Cleanup(func() { client.Close() })
	return client
}

func connect(t *testing.T, url string) redis.UniversalClient {
	t.Helper()
	dial, err := redisx.Parse(url, redisx.Standalone, nil)
	check(t, err)
	return open(t, dial)
}

func TestABadURLIsRefusedWithoutItsPassword(t *testing.T) {
	for _, url := range []string{
		"redis://:hunter/hunter@127.0.0.1", "redis://:12/hunter@127.0.0.1", "redis://:12?hunter@127.0.0.1",
		"redis://:12#hunter@127.0.0.1", "redis://:hunter%zz@127.0.0.1", "redis://:hunter @127.0.0.1",
		"hunter:hunter@127.0.0.1:6379", "redis://127.0.0.1?password=one&hunter", "http://:hunter@127.0.0.1",
	} {
		for _, mode := range []redisx.Mode{redisx.Standalone, redisx.Sentinel, redisx.Cluster} {
			_, err := redisx.Parse(url, mode, nil)
			if err == nil || strings.Contains(err.Error(), "hunter") || !strings.Contains(err.Error(), "example: redis://") {
				t.Errorf("%s as %s: got %v, want a refusal with an example and no password", url, mode, err)
			}
		}
	}
}

func TestASentinelURLNeedsItsMaster(t *testing.T) {
	_, err := redisx.Parse("redis://127.0.0.1:26379", redisx.Sentinel, nil)
	wantError(t, err, "needs master_name")
	_, err = redisx.Parse("redis://127.0.0.1:26379/0?master_name=pombo&password=a@b", redisx.Sentinel, nil)
	wantError(t, err, "")
}

func TestPasswords(t *testing.T) {
	addr := testservers.Redis(t, "--requirepass", "p@ss/w#rd").Addr
	check(t, redisx.Await(t.Context(), connect(t, " redis://:p%40ss%2Fw%23rd@"+addr+"\r\n")))

	err := redisx.Await(t.Context(), connect(t, "redis://:hunter2@"+addr))
	if wantError(t, err, "WRONGPASS"); err != nil && strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the password is in %q", err)
	}
}

func TestAnOldRedisIsRefused(t *testing.T) {
	for version, want := range map[string]string{
		"5.0.7": "version 5.0.7, and pombo needs 6.2 or later", "6.0.16": "version 6.0.16", "6.2.0": "", "7.0.15": "", "10.0.1": "",
	} {
		standIn := miniredis.RunT(t)
		standIn.Server().SetPreHook(func(peer *server.Peer, command string, _ ...string) bool {
			if command == "INFO" {
				peer.WriteBulk("# Server\r\nredis_version:" + version + "\r\n")
			}
			return command == "INFO"
		})
		wantError(t, redisx.CheckServer(t.Context(), connect(t, "redis://"+standIn.Addr())), want)
	}
}

func TestAServerOfAnotherModeIsRefused(t *testing.T) {
	wantError(t, redisx.CheckServer(t.Context(), connect(t, testservers.Redis(t).URL)), "")

	member := testservers.Redis(t, "--cluster-enabled", "yes", "--cluster-port", testservers.FreePort(t))
	wantError(t, redisx.CheckServer(t.Context(), connect(t, member.URL)), "pass --redis-mode cluster")

	config, port := filepath.Join(t.TempDir(), "sentinel.conf"), testservers.FreePort(t)
	check(t, os.WriteFile(config, []byte("bind 127.0.0.1\nport "+port+"\n"), 0o600))
	testservers.Start(t, exec.Command(testservers.RedisProgram(t), config, "--sentinel"), "127.0.0.1:"+port)
	wantError(t, redisx.CheckServer(t.Context(), connect(t, "redis://127.0.0.1:"+port)), "pass --redis-mode sentinel")
}

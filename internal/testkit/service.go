// Package testkit runs pombo, and endpoints for it to deliver to, for tests.
package testkit

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/app"
	"github.com/pombo/pombo/internal/telemetry"
	"github.com/pombo/pombo/internal/testservers"
)

// The keys of every service that is given no others.
const (
	AdminKey      = "pombo_admin_key_for_tests"
	EncryptionKey = "dGhpcnR5LXR3byBieXRlcyBmb3IgdGVzdHMgb25seS4="
)

// Service is a running node, with a client that holds its admin key and never retries.
type Service struct {
	*client.Client
	URL     string
	App     *app.App             // if it runs in the test's process
	Process *testservers.Process // if it is the binary

	t   testing.TB
	key string
	log func() string
}

// Start runs a node in this process until the test ends. Unless flags say
// otherwise it has a private Redis and a database of its own, or is in memory on a
// machine with no Redis, and may deliver to loopback. For several nodes, give each
// the same --redis, and the same --database from testservers.Database.
//
// The database is SQLite, or PostgreSQL if POMBO_TEST_DATABASE=postgres. A test
// that needs the file in the data directory gives --database "".
func Start(t testing.TB, flags ...string) *Service {
	t.Helper()
	settings, err := app.ParseSettings(withDefaults(t, flags, "127.0.0.1:0")...)
	if err != nil {
		t.Fatal(err)
	}
	output := &lockedBuffer{}
	log, flush := telemetry.NewLog(output, settings.LogFormat, settings.LogLevel)
	node, err := app.Start(t.Context(), settings, log)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(node.Close)
	s := newService(t, node.URL, node.Settings.APIKey, func() string {
		flush()
		return output.String()
	})
	s.App = node
	return s
}

// StartBinary is Start with the built binary, which a test can signal. To start
// it again, give the same --data-dir or --redis.
func StartBinary(t testing.TB, flags ...string) *Service {
	t.Helper()
	return StartCommand(t, exec.Command(Binary(t)), flags...)
}

// StartCommand is StartBinary with another command that stands for pombo.
func StartCommand(t testing.TB, pombo *exec.Cmd, flags ...string) *Service {
	t.Helper()
	flags = withDefaults(t, flags, net.JoinHostPort("127.0.0.1", testservers.FreePort(t)))
	settings, err := app.ParseSettings(flags...)
	if err != nil {
		t.Fatal(err)
	}
	pombo.Args = slices.Concat(pombo.Args, []string{"serve"}, flags)
	process := testservers.Start(t, pombo, settings.Listen)
	s := newService(t, "http://"+settings.Listen, settings.APIKey, process.Output)
	s.Process = process
	Eventually(t, "the service to be ready", func() bool { return s.Ready(t.Context()) == nil })
	return s
}

func withDefaults(t testing.TB, flags []string, listen string) []string {
	flags = slices.Clone(flags)
	add := func(name, value string) {
		if !slices.Contains(flags, name) {
			flags = append(flags, name, value)
		}
	}
	add("--listen", listen)
	add("--api-key", AdminKey)
	add("--encryption-key", EncryptionKey)
	add("--allow-network", "127.0.0.0/8")
	if slices.Contains(flags, "--in-memory") {
		return flags
	}
	home := slices.Index(flags, "--redis")
	if home < 0 {
		needsRedis := slices.ContainsFunc(flags, func(flag string) bool {
			return flag == "--data-dir" || flag == "--database" || flag == "--max-memory"
		})
		if _, err := exec.LookPath("redis-server"); err != nil && !needsRedis && os.Getenv("POMBO_TEST_STRICT") != "1" {
			return append(flags, "--in-memory")
		}
		testservers.Require(t, "redis-server")
		add("--data-dir", t.TempDir())
		home = slices.Index(flags, "--data-dir")
	}
	if !slices.Contains(flags, "--database") && (onPostgres || flags[home] == "--redis") {
		add("--database", databaseOf(t, flags[home+1]))
	}
	return flags
}

var (
	onPostgres = os.Getenv("POMBO_TEST_DATABASE") == "postgres"
	databases  sync.Map // by --redis or --data-dir, so that a restart finds its data
)

func databaseOf(t testing.TB, home string) string {
	if known, ok := databases.Load(home); ok {
		return known.(string)
	}
	location := filepath.Join(t.TempDir(), "pombo.db")
	if onPostgres {
		location = testservers.Database(t)
	}
	databases.Store(home, location)
	t.Cleanup(func() { databases.Delete(home) })
	return location
}

func newService(t testing.TB, url, key string, log func() string) *Service {
	t.Cleanup(func() {
		if lines := log(); t.Failed() {
			t.Logf("the log of %s ends:\n%s", url, lines[max(0, len(lines)-4000):])
		}
	})
	return (&Service{URL: url, t: t, log: log}).As(key)
}

// As returns the service as the holder of another key or token sees it.
func (s *Service) As(key string) *Service {
	other := *s
	other.key = key
	if key != "" {
		other.Client = Must(client.New(s.URL, key, client.WithRetries(0)))(s.t)
		s.t.Cleanup(other.Close)
	}
	return &other
}

// In returns the service for use in a subtest, which its failures then end.
func (s *Service) In(t testing.TB) *Service {
	other := *s
	other.t = t
	return &other
}

// Log returns what the node has logged so far.
func (s *Service) Log() string { return s.log() }

type lockedBuffer struct {
	mutex  sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.String()
}

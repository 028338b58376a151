package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pombo/pombo/internal/cli"
	"github.com/pombo/pombo/internal/testkit"
)

// TestMain keeps a developer's own settings from pointing the tests at a real service.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "POMBO_") && !strings.HasPrefix(name, "POMBO_TEST_") {
			_ = os.Unsetenv(name)
		}
	}
	m.Run()
}

// shell runs command lines in this process, adding its own flags to each.
type shell struct {
	t     *testing.T
	flags []string
	stdin io.Reader
}

func plainShell(t *testing.T) shell { return shell{t: t, stdin: strings.NewReader("")} }

func shellAt(t *testing.T, url, key string) shell {
	return plainShell(t).with("--url", url, "--api-key", key)
}

// acmeShell returns a shell whose commands concern tenant acme of a new service.
func acmeShell(t *testing.T) (shell, *testkit.Service) {
	service := testkit.Start(t)
	return shellAt(t, service.URL, testkit.AdminKey).with("--tenant", "acme"), service
}

func (s shell) with(flags ...string) shell {
	s.flags = slices.Concat(s.flags, flags)
	return s
}

func (s shell) reading(text string) shell {
	s.stdin = strings.NewReader(text)
	return s
}

// job is a command that is running.
type job struct {
	out, err  screen
	interrupt func()
	wait      func() (status int)
}

func (s shell) start(args ...string) *job {
	ctx, interrupt := context.WithCancel(s.t.Context())
	exited := make(chan int, 1)
	j := &job{interrupt: interrupt, wait: sync.OnceValue(func() int { return <-exited })}
	go func() { exited <- cli.Run(ctx, slices.Concat(args, s.flags), s.stdin, &j.out, &j.err) }()
	s.t.Cleanup(func() { j.wait() })
	return j
}

// ok returns the output of a command that must succeed.
func (s shell) ok(args ...string) string {
	s.t.Helper()
	j := s.start(args...)
	if status := j.wait(); status != 0 {
		s.t.Fatalf("%q: exited %d: %s", args, status, &j.err)
	}
	return j.out.String()
}

// fails returns the one line with which a command must fail.
func (s shell) fails(args ...string) string {
	s.t.Helper()
	j := s.start(args...)
	if status := j.wait(); status == 0 || strings.Count(j.err.String(), "\n") != 1 {
		s.t.Fatalf("%q: exited %d, with %q on stderr", args, status, &j.err)
	}
	return j.err.String()
}

func decode[T any](s shell, args ...string) (result T) {
	s.t.Helper()
	if err := json.Unmarshal([]byte(s.with("--json").ok(args...)), &result); err != nil {
		s.t.Fatalf("%q: %v", args, err)
	}
	return result
}

// holds checks for texts in an output, however its columns are spaced.
func holds(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), text) {
			t.Errorf("want %q in:\n%s", text, output)
		}
	}
}

func fileWith(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// screen is a stream that a test may read while a command writes to it.
type screen struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (s *screen) Write(p []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.text.Write(p)
}

func (s *screen) String() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.text.String()
}

func (s *screen) await(t *testing.T, text string) {
	t.Helper()
	testkit.Eventually(t, "the output "+text, func() bool { return strings.Contains(s.String(), text) })
}

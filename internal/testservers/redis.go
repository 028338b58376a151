package testservers

import (
	"cmp"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// RedisServer is a private Redis.
type RedisServer struct {
	Addr string // host:port
	URL  string // redis://host:port
	Dir  string // where it keeps its data

	t       testing.TB
	program string
	args    []string
	process *Process
}

// Redis starts a server that saves nothing, unless extraArgs say otherwise, as in
// Redis(t, "--appendonly", "yes"). POMBO_TEST_REDIS_SERVER names another program to run,
// such as valkey-server.
func Redis(t testing.TB, extraArgs ...string) *RedisServer {
	t.Helper()
	s := &RedisServer{t: t, program: RedisProgram(t), Dir: t.TempDir()}

	// Another process can take a free port before the server binds it.
	for range portAttempts {
		port := FreePort(t)
		s.Addr = net.JoinHostPort("127.0.0.1", port)
		s.URL = "redis://" + s.Addr
		s.args = append([]string{"--bind", "127.0.0.1", "--port", port, "--dir", s.Dir, "--save", ""}, extraArgs...)
		if s.start() {
			t.Cleanup(s.Kill)
			return s
		}
	}
	t.Fatalf("%s did not start:\n%s", s.program, s.process.Output())
	return nil
}

// RedisProgram returns the path of the server that tests run.
func RedisProgram(t testing.TB) string {
	t.Helper()
	return Require(t, cmp.Or(os.Getenv("POMBO_TEST_REDIS_SERVER"), "redis-server"))
}

// Kill ends the server as kill -9 does, and waits until it has gone.
func (s *RedisServer) Kill() {
	s.process.Kill()
}

// Pid returns the id of the server's latest process.
func (s *RedisServer) Pid() int { return s.process.Pid() }

// Restart kills the server if it is running, starts it on the same port and directory, and
// waits until it has loaded its data.
func (s *RedisServer) Restart() {
	s.t.Helper()
	s.Kill()
	if !s.start() {
		s.t.Fatalf("%s did not restart:\n%s", s.program, s.process.Output())
	}
}

// start reads readiness from the log: a ping could be answered by whoever else has the port,
// or need a password.
func (s *RedisServer) start() bool {
	s.t.Helper()
	s.process = startProcess(s.t, exec.Command(s.program, s.args...), syscall.SIGKILL)
	return s.process.await(func() bool {
		return strings.Contains(s.process.Output(), "Ready to accept connections")
	})
}

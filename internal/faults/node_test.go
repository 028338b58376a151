package faults

import (
	"os/exec"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

// A node is one pombo process after another, with the same flags.
type node struct {
	t          testing.TB
	name, role string
	flags      []string
	toPostgres *proxy                          // nil with SQLite
	service    atomic.Pointer[testkit.Service] // nil while it is out of service
}

func (n *node) start() { n.startAs(exec.Command(testkit.Binary(n.t))) }

func (n *node) startAs(pombo *exec.Cmd) {
	n.service.Store(testkit.StartCommand(n.t, pombo, append([]string{
		"--role", n.role, "--log-level", "warn", "--breaker-cooldown", "1s",
		"--timeout", attemptTimeout.String(), "--retry-schedule", "1s,1s,1s,1s,2s,2s,2s,2s,5s,5s",
	}, n.flags...)...))
}

func (n *node) kill() { n.service.Swap(nil).Process.Kill() }

// drain sends SIGTERM. The node then exits once its attempts have ended.
func (n *node) drain() *testservers.Process {
	process := n.service.Swap(nil).Process
	signal(n.t, process.Pid(), syscall.SIGTERM)
	return process
}

func (n *node) stop() { awaitExit(n.t, n.drain()) }

func awaitExit(t testing.TB, drained *testservers.Process) {
	if code := drained.Stop(0); code != 0 {
		t.Errorf("a node that got SIGTERM exited with %d", code)
	}
}

// freeze also takes the node out of service, as a load balancer would.
func (n *node) freeze() (thaw func()) {
	service := n.service.Swap(nil)
	signal(n.t, service.Process.Pid(), syscall.SIGSTOP)
	return func() {
		signal(n.t, service.Process.Pid(), syscall.SIGCONT)
		n.service.Store(service)
	}
}

func (n *node) pid() int { return n.service.Load().Process.Pid() }

func signal(t testing.TB, pid int, signal syscall.Signal) {
	t.Helper()
	check(t, syscall.Kill(pid, signal))
}

func command(t testing.TB, program string, args ...string) {
	t.Helper()
	if output, err := exec.Command(testservers.Require(t, program), args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

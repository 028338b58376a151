package faults

import (
	"os/exec"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/pombo/pombo/internal/testkit"
)

// A node is one pombo process after another, with the same flags.
type node struct {
	t       testing.TB
	role    string
	flags   []string
	service atomic.Pointer[testkit.Service] // nil while it is stopped
}

func (n *node) start() { n.startAs(exec.Command(testkit.Binary(n.t))) }

func (n *node) startAs(pombo *exec.Cmd) {
	n.service.Store(testkit.StartCommand(n.t, pombo, slices.Concat(n.flags, []string{"--role", n.role})...))
}

func (n *node) kill() { n.service.Swap(nil).Process.Kill() }

func (n *node) stop() {
	if code := n.service.Swap(nil).Process.Stop(syscall.SIGTERM); code != 0 {
		n.t.Errorf("a node that got SIGTERM exited with %d", code)
	}
}

func (n *node) pid() int { return n.service.Load().Process.Pid() }

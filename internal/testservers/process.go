package testservers

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"
)

const (
	startTimeout = time.Minute
	pollInterval = 5 * time.Millisecond
	portAttempts = 5
)

// Process is a running server.
type Process struct {
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

// Start runs a server until the test ends, and waits for it to accept connections at addr.
func Start(t testing.TB, cmd *exec.Cmd, addr string) *Process {
	t.Helper()
	p := startProcess(t, cmd, syscall.SIGKILL)
	t.Cleanup(p.Kill)
	if !p.await(func() bool { return accepts(addr) }) {
		t.Fatalf("%s did not start:\n%s", cmd.Path, p.Output())
	}
	return p
}

// Kill ends the process as kill -9 does, and waits until it has gone.
func (p *Process) Kill() {
	p.Stop(syscall.SIGKILL)
}

// startProcess runs cmd with its output in a file. It gets the signal stop if the test binary dies.
func startProcess(t testing.TB, cmd *exec.Cmd, stop syscall.Signal) *Process {
	t.Helper()
	p := &Process{cmd: cmd, logPath: filepath.Join(t.TempDir(), "server.log"), exited: make(chan struct{})}
	log, err := os.Create(p.logPath)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()

	cmd.Stdout, cmd.Stderr = log, log
	signalWhenOrphaned(cmd, stop)
	if err := cmd.Start(); err != nil {
		t.Fatalf("start %s: %v", cmd.Path, err)
	}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // a server that is killed has no useful status
	}()
	return p
}

// await reports whether ready came true before the process exited or ran out of time.
func (p *Process) await(ready func() bool) bool {
	deadline := time.After(startTimeout)
	for !ready() {
		select {
		case <-p.exited:
			return false
		case <-deadline:
			p.Stop(syscall.SIGKILL)
			return false
		case <-time.After(pollInterval):
		}
	}
	return true
}

// Stop sends a signal, waits until the process has gone, and returns its exit code.
func (p *Process) Stop(signal syscall.Signal) int {
	_ = p.cmd.Process.Signal(signal) // fails only if it has exited already
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

// Pid returns the process's id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Output returns what the process has written so far, to standard output and error alike.
func (p *Process) Output() string {
	log, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(log)
}

func accepts(addr string) bool {
	conn, err := net.Dial("tcp", addr)
	return err == nil && conn.Close() == nil
}

// FreePort returns a loopback port that was free a moment ago.
func FreePort(t testing.TB) string {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

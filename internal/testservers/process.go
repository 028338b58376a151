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

// process is a running server.
type process struct {
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

// startProcess runs cmd with its output in a file. It gets the signal stop if the test binary dies.
func startProcess(t testing.TB, cmd *exec.Cmd, stop syscall.Signal) *process {
	t.Helper()
	p := &process{cmd: cmd, logPath: filepath.Join(t.TempDir(), "server.log"), exited: make(chan struct{})}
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
func (p *process) await(ready func() bool) bool {
	deadline := time.After(startTimeout)
	for !ready() {
		select {
		case <-p.exited:
			return false
		case <-deadline:
			p.stop(syscall.SIGKILL)
			return false
		case <-time.After(pollInterval):
		}
	}
	return true
}

func (p *process) stop(signal syscall.Signal) {
	_ = p.cmd.Process.Signal(signal) // fails only if it has exited already
	<-p.exited
}

func (p *process) output() string {
	log, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(log)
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

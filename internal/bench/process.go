package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	startTimeout = time.Minute
	stopTimeout  = 90 * time.Second
)

// A process is a sender that the table started.
type process struct {
	url       string
	pid       int
	logFile   string
	terminate context.CancelFunc
	exited    chan struct{}
}

// startProcess runs a command with --listen and a free port added, and returns once it is ready.
func startProcess(ctx context.Context, logFile, binary string, args ...string) (*process, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	log, err := os.Create(logFile)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	ctx, terminate := context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, binary, append(args, "--listen", address)...)
	cmd.Stdout, cmd.Stderr = log, log
	// The user's own settings could weaken durability, or point at a store in use.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "POMBO_") })
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = stopTimeout
	if err := cmd.Start(); err != nil {
		terminate()
		return nil, err
	}

	p := &process{url: "http://" + address, pid: cmd.Process.Pid, logFile: logFile, terminate: terminate, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // An early exit shows in awaitReady, or as a faulty run.
		close(p.exited)
	}()
	if err := p.awaitReady(ctx); err != nil {
		p.stop()
		return nil, fmt.Errorf("start %s: %w; its log ends:\n%s", binary, err, p.endOfLog())
	}
	return p, nil
}

func (p *process) stop() {
	p.terminate()
	<-p.exited
}

func (p *process) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	probe := api{client: newClient(nil), baseURL: p.url}
	defer probe.client.CloseIdleConnections()
	for probe.call(ctx, http.MethodGet, "/readyz", nil) != nil {
		select {
		case <-p.exited:
			return errors.New("it exited")
		case <-ctx.Done():
			return fmt.Errorf("it is not ready: %w", ctx.Err())
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

func (p *process) endOfLog() string {
	log, err := os.ReadFile(p.logFile)
	if err != nil {
		return err.Error()
	}
	const length = 2000
	return string(bytes.TrimSpace(log[max(0, len(log)-length):]))
}

// peakRSS is the most memory that the process has held, in bytes, or 0 where
// there is no /proc. Its rusage would not do: that counts its Redis too.
func (p *process) peakRSS() int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.pid))
	if err != nil {
		return 0
	}
	_, highWaterMark, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int
	if _, err := fmt.Sscan(highWaterMark, &kibibytes); err != nil {
		return 0
	}
	return kibibytes << 10
}

// cpuTime is zero where there is no /proc.
func (p *process) cpuTime() time.Duration {
	const tick = 10 * time.Millisecond
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.pid))
	_, afterName, _ := strings.Cut(string(stat), ") ")
	var user, system time.Duration
	if fields := strings.Fields(afterName); len(fields) > 12 {
		_, _ = fmt.Sscan(fields[11]+" "+fields[12], &user, &system)
	}
	return (user + system) * tick
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		return "", err
	}
	defer listener.Close()
	return listener.Addr().String(), nil
}

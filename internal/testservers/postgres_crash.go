package testservers

import (
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// pids returns the ids of the server's processes, the first of which started the others.
func (s *PostgresServer) pids() []int {
	s.t.Helper()
	pids := []int{s.process.Pid()}
	children, _ := exec.Command(Require(s.t, "pgrep"), "-P", strconv.Itoa(pids[0])).Output() // it fails if there are none
	for child := range strings.FieldsSeq(string(children)) {
		if pid, err := strconv.Atoi(child); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// FailWrites makes the server's writes fail past the first 4 KiB of a file, until it is started again.
func (s *PostgresServer) FailWrites() {
	s.t.Helper()
	for i, pid := range s.pids() {
		limit := exec.Command(Require(s.t, "prlimit"), "--pid", strconv.Itoa(pid), "--core=0", "--fsize=4096:")
		limit.SysProcAttr = &syscall.SysProcAttr{Credential: s.owner}
		if output, err := limit.CombinedOutput(); err != nil && i == 0 { // the first panic ends the children
			s.t.Fatalf("prlimit: %v\n%s", err, output)
		}
	}
}

// Crash ends all of the server's processes with kill -9, calls meanwhile, and starts
// the server again on the same port and directory.
func (s *PostgresServer) Crash(meanwhile func()) {
	s.t.Helper()
	if s.process.cmd.Process.Signal(syscall.SIGSTOP) == nil { // so that it starts no more children, and reaps none
		for _, pid := range s.pids()[1:] {
			_ = syscall.Kill(pid, syscall.SIGKILL) // fails only if it has exited already
		}
	}
	s.process.Kill()
	meanwhile()
	// It refuses to start until the last of the old processes has let go of their shared memory.
	for deadline := time.Now().Add(startTimeout); !s.start(); {
		if time.Now().After(deadline) {
			s.t.Fatalf("postgres did not restart:\n%s", s.process.Output())
		}
	}
}

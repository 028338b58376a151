//go:build unix

package redisx

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

// takeServerLock locks a file that the server and its forks inherit, so it is
// held for exactly as long as any of them could write to the directory. Those
// that a killed pombo left behind are ended first.
func takeServerLock(ctx context.Context, dir string) (*os.File, error) {
	lock, err := os.OpenFile(filepath.Join(dir, "redis.lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	for first := true; ; first = false {
		if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			return lock, lock.Truncate(0)
		}
		if first && errors.Is(err, syscall.EWOULDBLOCK) {
			text, _ := io.ReadAll(lock)
			if group, _ := strconv.Atoi(string(text)); group > 1 {
				_ = syscall.Kill(-group, syscall.SIGKILL)
			}
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) || pause(ctx, 10*time.Millisecond) != nil {
			lock.Close()
			return nil, fmt.Errorf("lock %s: %w; stop the Redis that still uses this directory", lock.Name(), err)
		}
	}
}

// launch starts the server in a process group of its own, so that Ctrl-C does
// not stop it before pombo has recorded its last attempts.
func launch(command *exec.Cmd, lock *os.File, exited chan<- struct{}) error {
	command.ExtraFiles = []*os.File{lock}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(command.SysProcAttr)
	started := make(chan error)
	go func() {
		runtime.LockOSThread()         // the parent whose death counts is this thread
		defer runtime.UnlockOSThread() // or the thread would end, and with it whatever else it has started
		defer close(exited)
		err := command.Start()
		if err == nil {
			_, _ = lock.WriteAt([]byte(strconv.Itoa(command.Process.Pid)), 0) // the lock alone keeps a second server out
		}
		started <- err
		_ = command.Wait() // any exit is handled alike
	}()
	return <-started
}

//go:build !linux

package testservers

import (
	"os/exec"
	"syscall"
)

// signalWhenOrphaned does nothing: only Linux offers it, and elsewhere t.Cleanup has to do.
func signalWhenOrphaned(*exec.Cmd, syscall.Signal) {}

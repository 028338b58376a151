//go:build unix && !linux

package redisx

import "syscall"

// These systems cannot; the next start ends the orphan.
func dieWithParent(*syscall.SysProcAttr) {}

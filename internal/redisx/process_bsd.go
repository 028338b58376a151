//go:build unix && !linux

package redisx

import "syscall"

// These systems cannot end a child when its parent dies, so the next start ends the orphan.
func dieWithParent(*syscall.SysProcAttr) {}

//go:build unix

package outbound

import "syscall"

func openFileLimit() uint64 {
	files := syscall.Rlimit{Cur: 1024}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) // fails only for an unknown resource
	return uint64(files.Cur)                             //nolint:unconvert // It is signed on FreeBSD.
}

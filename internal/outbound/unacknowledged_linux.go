package outbound

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// hasUnacknowledged reports whether the peer has yet to acknowledge some of what was written.
func (s *socket) hasUnacknowledged() bool {
	pending := 0
	if raw, err := s.Conn.(syscall.Conn).SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { pending, _ = unix.IoctlGetInt(int(fd), unix.SIOCOUTQ) })
	}
	return pending > 0
}

package outbound

import "syscall"

// A dial holds two sockets at most: it asks for a name's IPv4 and IPv6 addresses at once, and
// then races the two families.
const socketsPerDial = 2

// socketLimit is the process's limit on open files, less a reserve for the API and the stores.
func socketLimit() int {
	files := syscall.Rlimit{Cur: 1024}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) // fails only for an unknown resource
	limit := int(min(files.Cur, 1<<16))
	return max(limit-max(limit/4, min(limit/2, 384)), socketsPerDial)
}

// Sockets returns how many requests may be in flight at once. Within that number no request
// lacks a socket.
func (s *Sender) Sockets() int { return socketLimit() / socketsPerDial }

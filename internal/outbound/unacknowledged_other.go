//go:build !linux

package outbound

// hasUnacknowledged cannot tell here, so a request that was written counts as one that may have been read.
func (s *socket) hasUnacknowledged() bool { return false }

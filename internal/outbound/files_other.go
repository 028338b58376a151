//go:build !unix

package outbound

// Windows has no such limit, but by default it has this many ports for outgoing connections.
func openFileLimit() uint64 { return 16384 }

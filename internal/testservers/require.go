// Package testservers starts real, private servers for tests. Each listens on loopback only,
// and stops when its test ends or the test binary dies.
package testservers

import (
	"os"
	"os/exec"
	"testing"
)

// Require returns the path of program, and calls Missing if it is not installed.
func Require(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program)
	}
	return path
}

// Missing skips the test for want of something, or fails it when POMBO_TEST_STRICT=1, so that
// a full run cannot pass by skipping.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("POMBO_TEST_STRICT") == "1" {
		t.Fatalf("%s is not installed, and POMBO_TEST_STRICT=1 forbids skipping", what)
	}
	t.Skipf("%s is not installed", what)
}

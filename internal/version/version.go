// Package version tells which pombo this is.
package version

import (
	"runtime/debug"
	"strings"
)

// String returns what the Go tool recorded of the source: its tag, or else a pseudo-version with its commit.
func String() string {
	info, ok := debug.ReadBuildInfo()
	if !ok || !strings.HasPrefix(info.Main.Version, "v") {
		return "dev"
	}
	return info.Main.Version[1:]
}

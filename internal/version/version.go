// Package version tells which pombo this is.
package version

import (
	"runtime/debug"
	"strings"
)

// stamped is set by the release script, with the linker's -X.
var stamped string

// String returns the release, or what the Go tool recorded of the source.
func String() string {
	version := stamped
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version
	}
	if version == "" || version == "(devel)" {
		return "dev"
	}
	return strings.TrimPrefix(version, "v")
}

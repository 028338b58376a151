//go:build !linux

package cli

import "io"

func writeUnnamed(string, func(io.Writer) error) error { return errNoUnnamedFiles }

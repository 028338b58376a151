package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// writeUnnamed writes a file that has no name until it is whole, so the kernel frees
// it if this process is killed.
func writeUnnamed(name string, export func(io.Writer) error) error {
	file, err := os.OpenFile(filepath.Dir(name), unix.O_TMPFILE|os.O_WRONLY, 0o600)
	if err != nil {
		return errNoUnnamedFiles // writeNamed reports a directory that cannot be written to
	}
	defer file.Close()
	if err := errors.Join(export(file), file.Sync()); err != nil {
		return err
	}
	return os.NewSyscallError("link", unix.Linkat(unix.AT_FDCWD, "/proc/self/fd/"+strconv.Itoa(int(file.Fd())), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW))
}

package cli

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"

	"github.com/gofrs/flock"

	"github.com/pombo/pombo/internal/backup"
)

// writeExport gives the file its name only once it is whole and on disk, so a
// failure leaves the last backup as it was.
func writeExport(name string, export func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	if err := checkReplaceable(name); err != nil {
		return err
	}
	removeAbandonedDrafts(filepath.Dir(name))
	draft := fmt.Sprintf("%s.%d.partial", name, rand.Uint32())
	defer os.Remove(draft)
	err := writeUnnamed(draft, export)
	if errors.Is(err, errNoUnnamedFiles) {
		err = writeNamed(draft, export)
	}
	if err != nil {
		return err
	}
	if err := os.Rename(draft, name); err != nil {
		return err
	}
	if dir, err := os.Open(filepath.Dir(name)); err == nil {
		_ = dir.Sync() // not every system can
		dir.Close()
	}
	return nil
}

var errNoUnnamedFiles = errors.New("the file system cannot make a file with no name")

// writeNamed leaves its draft behind if it is killed, for the next export to remove.
func writeNamed(name string, export func(io.Writer) error) error {
	draft, err := os.OpenFile(name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	if runtime.GOOS != "windows" { // on Windows a lock would stop our own writes, and an open file cannot be removed anyway
		lock := flock.New(name)
		_, _ = lock.TryLock() // on a file system without locks, no draft is taken for abandoned
		defer lock.Close()
	}
	return errors.Join(export(draft), draft.Sync(), draft.Close())
}

func checkReplaceable(name string) error {
	info, err := os.Stat(name)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file; give a file's name, or none to write to standard output", name)
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if !backup.IsExport(file) {
		return fmt.Errorf("%s exists and is not an export; give another name", name)
	}
	return nil
}

var draftName = regexp.MustCompile(`.\.\d+\.partial$`)

// removeAbandonedDrafts clears up after exports that were killed. One that is still running holds its draft's lock.
func removeAbandonedDrafts(dir string) {
	entries, _ := os.ReadDir(dir) // the export itself reports a directory that it cannot use
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !draftName.MatchString(entry.Name()) || checkReplaceable(path) != nil {
			continue
		}
		lock := flock.New(path, flock.SetFlag(os.O_RDWR))
		if abandoned, _ := lock.TryLock(); abandoned {
			_ = lock.Close()
			_ = os.Remove(path)
		}
	}
}

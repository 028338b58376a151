package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/gofrs/flock"

	"github.com/pombo/pombo/internal/app"
	"github.com/pombo/pombo/internal/backup"
	"github.com/pombo/pombo/internal/store"
)

type exportCommand struct {
	File string `arg:"" optional:"" default:"-" help:"Where to write. By default, standard output."`
	app.StoreSettings
}

func (exportCommand) Help() string {
	return `It works whether or not the service is running, and takes the storage flags that serve does. Secrets stay encrypted, so keep the encryption key too.

Examples:

	pombo export pombo.backup
	pombo export --database postgres://pombo@db/pombo | zstd > pombo.backup.zst`
}

func (c exportCommand) Run(ctx context.Context, term terminal) error {
	if c.File == "-" && isTerminal(term.out) {
		return errors.New("an export is not text; give a file to write it to")
	}
	stores, err := app.ReadStores(ctx, c.StoreSettings)
	if err != nil {
		return err
	}
	defer stores.Close()

	var summary store.Tally
	bar := &eventBar{term: term}
	export := func(out io.Writer) (err error) {
		defer bar.clear()
		summary, err = backup.Export(ctx, stores.Store, out, bar.show)
		return err
	}
	if c.File == "-" {
		err = export(term.out)
	} else {
		err = writeExport(c.File, export)
	}
	if err == nil {
		term.notef("Exported %s.", describeExport(summary))
	}
	return err
}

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
	draft, err := os.CreateTemp(filepath.Dir(name), filepath.Base(name)+".*.partial")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if runtime.GOOS != "windows" { // there a lock would stop our own writes, and an open file cannot be removed anyway
		lock := flock.New(draft.Name())
		_, _ = lock.TryLock() // on a file system without locks, no draft is taken for abandoned
		defer lock.Close()
	}
	if err := errors.Join(export(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), name); err != nil {
		return err
	}
	if dir, err := os.Open(filepath.Dir(name)); err == nil {
		_ = dir.Sync() // not every system can
		dir.Close()
	}
	return nil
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

func describeExport(s store.Tally) string {
	count := func(n int64, thing string) string {
		return humanize.Comma(n) + " " + english.PluralWord(int(n), thing, "")
	}
	return fmt.Sprintf("%s, %s and %s, with %s pending",
		count(s.Tenants, "tenant"), count(s.Subscriptions, "subscription"), count(s.Events, "event"), count(s.Pending, "delivery"))
}

// eventBar is a progress bar that learns its total with the first event.
type eventBar struct {
	term terminal
	bar  *progress
}

func (b *eventBar) show(done, total int64) {
	if b.bar == nil {
		b.bar = b.term.progress(total)
	}
	b.bar.show(done, "%d events", done)
}

func (b *eventBar) clear() {
	if b.bar != nil {
		b.bar.clear()
	}
}

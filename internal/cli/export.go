package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/pombo/pombo/internal/app"
	"github.com/pombo/pombo/internal/backup"
)

type exportCommand struct {
	File string `arg:"" optional:"" default:"-" help:"Where to write. By default, standard output."`
	app.StoreSettings
}

func (exportCommand) Help() string {
	return `It works whether or not the service is running, and takes the storage flags that serve does. Secrets stay encrypted, so keep the encryption key too.

Examples:

	pombo export pombo.backup
	pombo export --redis redis://redis:6379 --archive postgres://pombo@db/pombo | zstd > pombo.backup.zst`
}

func (c exportCommand) Run(ctx context.Context, term terminal) error {
	if c.File == "-" && isTerminal(term.out) {
		return errors.New("an export is not text; give a file to write it to")
	}
	stores, err := app.ReadStores(ctx, c.StoreSettings, term.warnings())
	if err != nil {
		return err
	}
	defer stores.Close()

	var summary backup.Summary
	bar := &eventBar{term: term}
	export := func(out io.Writer) (err error) {
		defer bar.clear()
		summary, err = backup.Export(ctx, tiersOf(stores), out, bar.show)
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
	draft, err := os.CreateTemp(filepath.Dir(name), filepath.Base(name)+".*.partial")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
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

func tiersOf(stores *app.Stores) backup.Tiers {
	return backup.Tiers{Redis: stores.Redis, Store: stores.Store, Archive: stores.Archive}
}

// warnings is the log of a command that may run the private Redis.
func (t terminal) warnings() *slog.Logger {
	return slog.New(slog.NewTextHandler(t.err, &slog.HandlerOptions{Level: slog.LevelWarn}))
}

func describeExport(s backup.Summary) string {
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

package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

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

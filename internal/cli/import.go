package cli

import (
	"context"
	"io"
	"os"

	"github.com/pombo/pombo/internal/app"
	"github.com/pombo/pombo/internal/backup"
)

type importCommand struct {
	File string `arg:"" help:"What pombo export wrote, or - for standard input."`
	app.StoreSettings
}

func (importCommand) Help() string {
	return `Give the storage flags that the service will run with, and the encryption key of the one that was exported. If it is cut short, run it again.

Examples:

	pombo import pombo.backup --data-dir ./restored --encryption-key "$KEY"
	pombo import pombo.backup --database postgres://pombo@db/pombo --encryption-key "$KEY"`
}

func (c importCommand) Run(ctx context.Context, term terminal) error {
	file, err := term.open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := verifyFirst(ctx, term, file); err != nil {
		return err
	}
	stores, err := app.OpenStores(ctx, c.StoreSettings)
	if err != nil {
		return err
	}
	defer stores.Close()

	bar := &eventBar{term: term}
	summary, err := backup.Import(ctx, stores.Store, stores.Keyring, file, bar.show)
	bar.clear()
	if err == nil {
		term.printf("Imported %s.", describeExport(summary))
	}
	return err
}

// verifyFirst keeps a damaged file out of the store. A pipe can be read only once.
func verifyFirst(ctx context.Context, term terminal, in io.Reader) error {
	file, ok := in.(*os.File)
	if !ok {
		return nil
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() && !info.IsDir() {
		return err
	}
	bar := term.progress(info.Size())
	defer bar.clear()
	return backup.Verify(ctx, io.NewSectionReader(file, 0, max(info.Size(), 1)), func(done, _ int64) { bar.show(done, "checking the file") })
}

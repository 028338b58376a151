package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/app"
	"github.com/pombo/pombo/internal/doctor"
	"github.com/pombo/pombo/internal/input"
)

type doctorCommand struct {
	app.StoreSettings
	ArchiveAfter input.Duration `group:"Storage:" default:"1h" help:"The service's own, against which the archive's lag is measured."`
	format
}

func (doctorCommand) Help() string {
	return `It only reads, works whether or not the service is running, and takes the storage flags that serve does. It exits with 1 if a check fails.

Examples:

	pombo doctor
	pombo doctor --redis redis://redis:6379 --encryption-key "$KEY" --json`
}

func (c doctorCommand) Run(ctx context.Context, term terminal) error {
	stores, err := app.ReadStores(ctx, c.StoreSettings, term.warnings())
	if err != nil {
		return err
	}
	defer stores.Close()
	findings := doctor.Examine(ctx, doctor.Patient{
		Redis: stores.Redis, Store: stores.Store, Archive: stores.Archive, Keys: stores.Keyring,
		RedisMode: c.RedisMode, Durability: c.Durability, ArchiveAfter: time.Duration(c.ArchiveAfter),
	})
	if err := show(term, c.format, findings, describeFindings); err != nil {
		return err
	}

	var failed []string
	for _, finding := range findings {
		if finding.Level == doctor.Failure {
			failed = append(failed, finding.Check)
		}
	}
	if len(failed) > 0 {
		return fmt.Errorf("these checks failed: %s", strings.Join(failed, ", "))
	}
	return nil
}

func describeFindings(t *table, findings []doctor.Finding) {
	for _, finding := range findings {
		t.row(string(finding.Level), finding.Check, finding.Detail)
		if finding.Remedy != "" {
			t.row(" ", " ", "To do: "+finding.Remedy)
		}
	}
}

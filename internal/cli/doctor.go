package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/app"
	"github.com/pombo/pombo/internal/doctor"
	"github.com/pombo/pombo/internal/redisx"
)

type doctorCommand struct {
	app.StoreSettings
	format
}

func (doctorCommand) Help() string {
	return `It only reads, works whether or not the service is running, and takes the storage flags that serve does. It exits with 1 if a check fails.

Examples:

	pombo doctor
	pombo doctor --database postgres://pombo@db/pombo --redis redis://redis:6379 --encryption-key "$KEY" --json`
}

func (c doctorCommand) Run(ctx context.Context, term terminal) error {
	stores, err := app.ReadStores(ctx, c.StoreSettings)
	if err != nil {
		return err
	}
	defer stores.Close()
	queue, release, err := c.queue(ctx)
	if err != nil {
		return err
	}
	defer release()
	findings := doctor.Examine(ctx, doctor.Patient{Store: stores.Store, Redis: queue, Keys: stores.Keyring})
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

// queue returns the operator's Redis, or the private one if that is running, or nil.
func (c doctorCommand) queue(ctx context.Context) (_ redis.UniversalClient, release func(), err error) {
	var dial redisx.Dialer
	unlink := func() {}
	if c.Redis != "" {
		dial, err = c.RedisDialer()
	} else if c.DataDir.URL() != "" {
		dial, unlink, err = redisx.DialRunning(c.DataDir.Queue())
	}
	if dial == nil || err != nil {
		return nil, unlink, err
	}
	client := dial()
	release = func() {
		_ = client.Close()
		unlink()
	}
	if c.Redis == "" && client.Ping(ctx).Err() != nil { // a service that was killed has left its URL behind
		return nil, release, nil //nolint:nilerr // a private Redis that is not running is no fault
	}
	return client, release, nil
}

func describeFindings(t *table, findings []doctor.Finding) {
	for _, finding := range findings {
		t.row(string(finding.Level), finding.Check, finding.Detail)
		if finding.Remedy != "" {
			t.row(" ", " ", "To do: "+finding.Remedy)
		}
	}
}

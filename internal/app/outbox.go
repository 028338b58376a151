package app

import (
	"fmt"

	"github.com/pombo/pombo/internal/outbox"
)

func (a *App) startOutbox() error {
	if a.Settings.Outbox == "" {
		return nil
	}
	relay, err := outbox.New(outbox.Config{
		URL: a.Settings.Outbox, MaxEventBytes: int(a.Settings.MaxEventBytes),
		Delivery: a.Services.Delivery, Store: a.Stores.Store, Log: a.Services.Log,
	})
	if err != nil {
		return fmt.Errorf("--outbox: %w", err)
	}
	a.Services.Metrics.Registry.MustRegister(relay)
	a.inBackground(relay.Run)
	return nil
}

// Package app wires pombo together from its settings, and starts and stops it.
package app

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"golang.org/x/time/rate"

	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/api"
	"github.com/pombo/pombo/internal/console/traffic"
	"github.com/pombo/pombo/internal/datadir"
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/subscriptions"
)

// App is a running node.
type App struct {
	URL      string   // where it listens
	Settings Settings // with the values that came from the data directory or were generated
	Services api.Services
	Stores   Stores

	server *server
	closers
}

// Start returns once the node serves. ctx bounds the start only; Close stops the
// node, after the requests and attempts in flight.
func Start(ctx context.Context, settings Settings, log *slog.Logger) (*App, error) {
	a := &App{Settings: settings}
	if err := a.start(ctx, log); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func (a *App) start(ctx context.Context, log *slog.Logger) error {
	if err := a.Settings.check(); err != nil {
		return err
	}
	if err := a.listen(log); err != nil {
		return err
	}
	a.onClose(a.Stores.Close)
	if err := a.openStores(ctx, log); err != nil {
		return err
	}
	if err := a.wire(ctx, log); err != nil {
		return err
	}
	staleKeys, err := a.Services.Subscriptions.CheckKeys(ctx)
	if err != nil {
		return err
	}

	a.inBackground((&traffic.Recorder{DB: a.Stores.DB, Metrics: a.Services.Metrics}).Run)
	a.inBackground(a.Services.Delivery.Queue.Run)
	stopDelivering := a.inBackground(a.Services.Delivery.Run)
	if staleKeys {
		a.inBackground(a.reseal)
	}
	if err := a.startOutbox(); err != nil {
		return err
	}
	a.serve(a.handler())
	a.onClose(stopDelivering) // first, so that attempts and requests finish side by side
	if a.Settings.Redis != "" || a.Settings.InMemory {
		return nil
	}
	withdraw, err := a.Settings.DataDir.Announce(a.URL)
	a.onClose(withdraw)
	return err
}

func (a *App) openStores(ctx context.Context, log *slog.Logger) (err error) {
	s := &a.Settings
	if s.InMemory {
		err = a.prepareInMemory()
	} else {
		err = a.Stores.prepare(&s.StoreSettings)
	}
	if err == nil {
		err = a.await(ctx, log, "the database", sqldb.IsAway, func() error { return a.Stores.connect(ctx, s.Database) })
	}
	if err == nil {
		err = a.Stores.openToWrite(ctx, s.StoreSettings, store.Config{MaxSize: int64(s.MaxDatabaseSize), TenantBacklog: int64(s.TenantBacklog)})
	}
	if err == nil {
		err = a.connectRedis(ctx, log)
	}
	if err == nil {
		mayPass := func(err error) bool { return sqldb.IsReadOnly(err) || sqldb.IsAway(err) } // it may have restarted during the wait for Redis
		err = a.await(ctx, log, "a database that takes writes", mayPass, func() error {
			return cmp.Or(a.Stores.Store.Probe(ctx), a.Stores.Store.SyncClock(ctx))
		})
	}
	if err != nil || s.InMemory {
		return err
	}
	if err := a.Stores.upgrade(ctx, s.StoreSettings, log); err != nil {
		return err
	}
	return a.settleKeys(ctx)
}

// await calls reach until it returns anything but an error that isAway accepts.
func (a *App) await(ctx context.Context, log *slog.Logger, what string, isAway func(error) bool, reach func() error) error {
	complain := rate.Sometimes{Interval: 10 * time.Second}
	for {
		err := reach()
		if !isAway(err) {
			return err
		}
		a.server.stall()
		complain.Do(func() { log.Warn("waiting for "+what+"; if it is running, check its URL", "error", err) })
		select {
		case <-ctx.Done():
			return fmt.Errorf("stopped while waiting for %s: %w", what, err)
		case <-time.After(500 * time.Millisecond):
		}
	}
}

// prepareInMemory uses a temporary file as the database.
func (a *App) prepareInMemory() error {
	if a.Settings.APIKey == "" {
		a.Settings.APIKey = access.GenerateKey()
	}
	if len(a.Settings.EncryptionKey) == 0 {
		a.Settings.EncryptionKey = []string{subscriptions.GenerateEncryptionKey()}
	}
	dir, err := os.MkdirTemp("", "pombo")
	a.Stores.onClose(func() { _ = os.RemoveAll(dir) })
	a.Settings.Database = datadir.Dir(dir).Database()
	return err
}

// inBackground runs work until stop is called or the node closes, which waits for it.
func (a *App) inBackground(work func(context.Context)) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(ctx)
	}()
	a.onClose(func() {
		stop()
		<-done
	})
	return stop
}

func (a *App) reseal(ctx context.Context) {
	if err := a.Services.Subscriptions.Reseal(ctx); err != nil {
		a.Services.Log.Error("secrets were not all encrypted with the first key; keep the others, and restart to try again", "error", err)
		return
	}
	a.Services.Log.Info("every secret is encrypted with the first key")
}

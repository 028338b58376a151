// Package app wires pombo together from its settings, and starts and stops it.
package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/api"
	"github.com/pombo/pombo/internal/console/traffic"
	"github.com/pombo/pombo/internal/datadir"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/subscriptions"
)

const (
	shortestKey   = 16
	drainPatience = 65 * time.Second // a test call's longest
)

// App is a running node.
type App struct {
	URL      string   // where it listens
	Settings Settings // with what the data directory, or generated keys, stood in for
	Services api.Services
	Stores   Stores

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
	listener, err := a.listen()
	if err != nil {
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
	a.serve(listener, a.handler())
	a.onClose(stopDelivering) // first, so that attempts and requests finish side by side
	if a.Settings.Redis != "" || a.Settings.InMemory {
		return nil
	}
	withdraw, err := a.Settings.DataDir.Announce(a.URL)
	a.onClose(withdraw)
	return err
}

func (a *App) listen() (net.Listener, error) {
	listener, err := net.Listen("tcp", a.Settings.Listen)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	a.onClose(func() { _ = listener.Close() })
	address := listener.Addr().(*net.TCPAddr)
	if key := a.Settings.APIKey; key != "" && len(key) < shortestKey && !address.IP.IsLoopback() {
		return nil, fmt.Errorf("--api-key: must have at least %d characters when others can reach the service; pombo keygen makes one", shortestKey)
	}
	host := address.IP.String()
	if address.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	a.URL = "http://" + net.JoinHostPort(host, strconv.Itoa(address.Port))
	return listener, nil
}

func (a *App) openStores(ctx context.Context, log *slog.Logger) (err error) {
	s := &a.Settings
	if s.InMemory {
		err = a.prepareInMemory()
	} else {
		err = a.Stores.prepare(&s.StoreSettings)
	}
	if err == nil && s.APIKey == "" {
		s.APIKey, err = keptKey(s.DataDir, func(keys *datadir.Keys) *string { return &keys.API }, access.GenerateKey)
	}
	if err == nil {
		err = a.Stores.openDatabase(ctx, s.StoreSettings, store.Config{MaxSize: int64(s.MaxDatabaseSize), TenantBacklog: int64(s.TenantBacklog)})
	}
	if err == nil {
		err = a.connectRedis(ctx, log)
	}
	if err == nil && !s.InMemory {
		err = a.Stores.upgrade(ctx, s.StoreSettings, log)
	}
	return err
}

// prepareInMemory stands a temporary file in for the database.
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

func (a *App) serve(listener net.Listener, handler http.Handler) {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       20 * time.Second,
		WriteTimeout:      90 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    32 << 10,
		ErrorLog:          slog.NewLogLogger(a.Services.Log.Handler(), slog.LevelWarn),
	}
	server.RegisterOnShutdown(a.Services.History.EndWaits)
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			a.Services.Log.Error("the API has stopped", "error", err)
		}
	}()
	a.onClose(func() {
		ctx, cancel := context.WithTimeout(context.Background(), drainPatience)
		defer cancel()
		_ = server.Shutdown(ctx) // whoever is still waiting gets no 202
	})
}

package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"path"
	"strconv"
	"sync"
	"time"
)

const (
	shortestKey   = 16
	drainPatience = 65 * time.Second // outlasts the longest request, a test of an endpoint
)

// server listens from the start. Requests wait until the node has started, unless the start is
// stalled by a store that is away: then they get a 503, and a liveness probe gets its 200.
type server struct {
	http.Server
	routes           http.Handler // set before started is closed
	started, stalled chan struct{}
	stall            func()
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	select {
	case <-s.started:
	case <-s.stalled:
	case <-r.Context().Done():
	}
	select {
	case <-s.started:
		s.routes.ServeHTTP(w, r)
	default:
		if path.Base(r.URL.Path) != "healthz" {
			w.Header().Set("Content-Type", "application/problem+json")
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusServiceUnavailable)
			_, _ = io.WriteString(w, `{"title":"Service Unavailable","status":503,"detail":"pombo is waiting for its database or its Redis; try again shortly"}`)
		}
	}
}

func newServer(log *slog.Logger) *server {
	s := &server{started: make(chan struct{}), stalled: make(chan struct{})}
	s.stall = sync.OnceFunc(func() { close(s.stalled) })
	s.Server = http.Server{
		Handler:           s,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       20 * time.Second,
		WriteTimeout:      90 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    32 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	return s
}

func (a *App) listen(log *slog.Logger) error {
	listener, err := net.Listen("tcp", a.Settings.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	a.onClose(func() { _ = listener.Close() })
	address := listener.Addr().(*net.TCPAddr)
	if key := a.Settings.APIKey; key != "" && len(key) < shortestKey && !address.IP.IsLoopback() {
		return fmt.Errorf("--api-key: must have at least %d characters when others can reach the service; pombo keygen makes one", shortestKey)
	}
	scheme, host := "http", address.IP.String()
	if address.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	a.server = newServer(log)
	accept := a.server.Serve
	if a.Settings.TLSCert != "" {
		certificate, err := loadCertificate(a.Settings.TLSSettings, log)
		if err != nil {
			return err
		}
		a.server.TLSConfig = certificate.config()
		scheme, host = "https", certificate.nameFor(host)
		accept = func(listener net.Listener) error { return a.server.ServeTLS(listener, "", "") }
	}
	a.URL = scheme + "://" + net.JoinHostPort(host, strconv.Itoa(address.Port))
	go func() {
		if err := accept(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("the API has stopped", "error", err)
		}
	}()
	a.onClose(func() { _ = a.server.Close() })
	return nil
}

func (a *App) serve(routes http.Handler) {
	a.server.routes = routes
	a.server.RegisterOnShutdown(a.Services.History.EndWaits)
	close(a.server.started)
	a.onClose(func() {
		ctx, cancel := context.WithTimeout(context.Background(), drainPatience)
		defer cancel()
		_ = a.server.Shutdown(ctx) // whoever is still waiting gets no 202
	})
}

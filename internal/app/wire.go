package app

import (
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/pombo/pombo/delivery"
	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/delivery/schedule"
	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/api"
	"github.com/pombo/pombo/internal/catalog"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/telemetry"
	"github.com/pombo/pombo/internal/tenants"
	"github.com/pombo/pombo/internal/version"
	"github.com/pombo/pombo/subscriptions"
)

// wire builds the services over the open stores.
func (a *App) wire(ctx context.Context, log *slog.Logger) error {
	s, stores := a.Settings, &a.Stores
	guard := outbound.Guard{AllowHTTP: s.AllowHTTP, Allow: s.AllowNetwork, Deny: s.DenyNetwork}
	sender, err := a.newSender(guard)
	if err != nil {
		return err
	}
	tracer, err := a.newTracer(ctx, log)
	if err != nil {
		return err
	}
	metrics := telemetry.NewMetrics()
	metrics.Registry.MustRegister(gauges{stores})

	node, tasks, err := a.join(ctx, log)
	if err != nil {
		return err
	}
	registry := subscriptions.NewRegistry(stores.Store, tasks, subscriptions.Config{
		Keyring: stores.Keyring, Guard: guard, MostPerTenant: s.MaxSubscriptions, Pombo: s.pombo,
		Defaults: subscriptions.Defaults{Signing: s.Signing, Timeout: s.Timeout, RetrySchedule: append([]input.Duration{}, s.RetrySchedule...)},
	})
	// A profile of the operator's own is made through the API, so the node must start without it.
	if _, err := registry.Profiles.Schemes(ctx, s.Signing); err != nil {
		log.Warn("new subscriptions must name their signing profiles until those of --signing exist", "error", err)
	}
	past, eventTypes := history.New(stores.Store, registry), catalog.New(stores.DB)
	deliveries := delivery.New(delivery.Parts{
		Store: stores.Store, Queue: tasks, Subscriptions: registry, History: past, Catalog: eventTypes,
		Sender: sender, Metrics: metrics, Tracer: tracer, Log: log,
	}, delivery.Config{
		Node: node, MaxEventBytes: int(s.MaxEventBytes), Retention: time.Duration(s.Retention),
		UserAgent: cmp.Or(s.UserAgent, "pombo/"+version.String()),
		Policy: schedule.Policy{
			BreakerThreshold: s.BreakerThreshold, BreakerCooldown: time.Duration(s.BreakerCooldown), DisableAfter: time.Duration(s.DisableAfter),
			Sockets: sender.Sockets(),
		},
	})

	a.Services = api.Services{
		Access:  access.New(stores.DB, access.Config{AdminKey: s.APIKey, TokenRate: s.TokenRate}),
		Catalog: eventTypes, Delivery: deliveries, History: past, Subscriptions: registry, Store: stores.Store,
		Tenants: &tenants.Tenants{Store: stores.Store},
		Metrics: metrics, Tracer: tracer, Log: log, PublicURL: cmp.Or(s.PublicURL, a.URL), MaxEventBytes: int(s.MaxEventBytes),
	}
	return a.startMail(log)
}

func (a *App) newSender(guard outbound.Guard) (*outbound.Sender, error) {
	proxy, err := parseURL("--egress-proxy", a.Settings.EgressProxy, "http", "https", "socks5")
	if err != nil {
		return nil, err
	}
	roots, err := rootsWith(a.Settings.CAFile)
	if err != nil {
		return nil, fmt.Errorf("--ca-file: %w", err)
	}
	sender := outbound.NewSender(outbound.Config{Guard: guard, Proxy: proxy, Roots: roots})
	a.onClose(sender.Close)
	return sender, nil
}

func rootsWith(file string) (*x509.CertPool, error) {
	if file == "" {
		return nil, nil
	}
	saved, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err == nil && !roots.AppendCertsFromPEM(input.Text(saved)) {
		err = fmt.Errorf("%s holds no PEM certificate, which starts with -----BEGIN CERTIFICATE-----", file)
	}
	return roots, err
}

func (a *App) newTracer(ctx context.Context, log *slog.Logger) (*telemetry.Tracer, error) {
	endpoint, err := parseURL("--otlp-endpoint", a.Settings.OTLPEndpoint, "http", "https")
	if endpoint == nil {
		return nil, err
	}
	if endpoint.Path == "" || endpoint.Path == "/" {
		endpoint.Path = "/v1/traces"
	}
	tracer, err := telemetry.NewTracer(ctx, endpoint, log)
	if err != nil {
		return nil, fmt.Errorf("--otlp-endpoint: %w", err)
	}
	a.onClose(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		_ = tracer.Close(ctx) // a collector that is away must not hold up a restart
	})
	return tracer, nil
}

// Package demo shows pombo at work with nothing but the binary: a real service that keeps
// nothing, and real receiverkit endpoints, all on loopback. Tour plays and checks a few scenes,
// and Keep stays up with traffic for the console to show.
package demo

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/app"
	"github.com/pombo/pombo/receiverkit"
)

const (
	anyLoopbackPort = "127.0.0.1:0"
	rememberedIDs   = 10_000
)

var silent = slog.New(slog.DiscardHandler)

// stage is a service, a client of it, and one server for all of its endpoints.
type stage struct {
	node   *app.App
	client *client.Client

	endpointsURL string
	routes       *http.ServeMux
	endpoints    *http.Server
}

// newStage takes more flags of pombo serve.
func newStage(ctx context.Context, log *slog.Logger, flags ...string) (*stage, error) {
	settings, err := app.ParseSettings(append(flags, "--in-memory", "--allow-network", "127.0.0.1")...)
	if err != nil {
		return nil, err
	}
	s := &stage{routes: http.NewServeMux()}
	if s.node, err = app.Start(ctx, settings, log); err != nil {
		return nil, err
	}
	if s.client, err = client.New(s.node.URL, s.node.Settings.APIKey); err != nil {
		s.node.Close()
		return nil, err
	}
	listener, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		s.node.Close()
		return nil, err
	}
	s.endpointsURL = "http://" + listener.Addr().String()
	s.endpoints = &http.Server{Handler: s.routes, ReadTimeout: time.Minute}
	go func() { _ = s.endpoints.Serve(listener) }() // if it stops early, deliveries fail and say so
	return s, nil
}

func (s *stage) close() {
	s.client.Close()
	s.node.Close()
	_ = s.endpoints.Close()
}

// subscribe serves handler behind receiverkit, and subscribes a tenant to it. The subscription's
// ID names the endpoint, and observe may be nil.
func (s *stage) subscribe(
	ctx context.Context, tenant string, wanted client.NewSubscription, handler http.HandlerFunc, observe func(receiverkit.Result),
) (client.Subscription, error) {
	path := "/" + tenant + "/" + wanted.ID
	wanted.URL = s.endpointsURL + path
	sub, err := s.client.Tenant(tenant).Subscribe(ctx, wanted)
	if err != nil {
		return sub, fmt.Errorf("subscribe %s: %w", path, err)
	}
	verifier, err := receiverkit.Pombo(sub.Secret)
	if err != nil {
		return sub, err
	}
	options := receiverkit.Options{Store: receiverkit.NewMemoryStore(rememberedIDs), Observe: observe, Logger: silent}
	s.routes.Handle(path, receiverkit.Middleware(verifier, options)(handler))
	return sub, nil
}

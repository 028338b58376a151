package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pombo/pombo/receiverkit"
	"github.com/pombo/pombo/receiverkit/inbox"
)

const (
	readTimeout = 30 * time.Second
	lease       = 2 * time.Second // short, so that a restart soon takes up what a crash cut off
)

type serveCommand struct {
	Listen  string        `default:"127.0.0.1:9000" placeholder:"ADDR" help:"The address to listen on (default: ${default})."`
	Secret  []string      `required:"" env:"WEBHOOK_SECRET" sep:"none" help:"The signing secret. Repeat the flag during a rotation."`
	Silence time.Duration `default:"1h" help:"Warn when no webhook has arrived for this long."`
}

func (c serveCommand) Validate() error {
	if c.Silence <= 0 {
		return errors.New("--silence must be positive")
	}
	return nil
}

func (c serveCommand) Run(ctx context.Context, db *database) error {
	var silence receiverkit.SilenceAlarm
	routes, err := c.routes(db.inbox, receiverkit.Options{Observe: silence.Observe})
	if err != nil {
		return fmt.Errorf("--secret: %w", err)
	}
	if err := db.store.CreateSchema(ctx, createEffects); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return err
	}
	slog.Info("listening", "address", listener.Addr())

	server := &http.Server{Handler: routes, ReadTimeout: readTimeout}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		db.inbox.Run(ctx, db.handle, inbox.Options{Lease: lease})
		return nil
	})
	group.Go(func() error {
		silence.Watch(ctx, c.Silence, func(silentFor time.Duration) {
			slog.Warn("no webhooks are arriving", "for", silentFor.Round(time.Second))
		})
		return nil
	})
	group.Go(func() error {
		<-ctx.Done()
		return server.Shutdown(context.WithoutCancel(ctx))
	})
	return group.Wait()
}

// routes share one secret for the example's sake. Give each real sender its own.
func (c serveCommand) routes(box *inbox.Inbox, options receiverkit.Options) (http.Handler, error) {
	mux := http.NewServeMux()
	for path, newVerifier := range map[string]func(secrets ...string) (*receiverkit.Verifier, error){
		"/pombo":    receiverkit.Pombo,
		"/stripe":   receiverkit.Stripe,
		"/standard": receiverkit.Standard,
		"/github":   receiverkit.GitHub,
		"/generic":  generic,
	} {
		verifier, err := newVerifier(c.Secret...)
		if err != nil {
			return nil, err
		}
		mux.Handle(path, box.Receiver(verifier, options))
	}
	return mux, nil
}

func generic(secrets ...string) (*receiverkit.Verifier, error) {
	verifier, err := receiverkit.HexHMAC("X-Signature", secrets...)
	if err != nil {
		return nil, err
	}
	return verifier.WithIDField("event_id", "id"), nil
}

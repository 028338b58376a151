package demo

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/pombo/pombo/client"
)

const meanGap = 300 * time.Millisecond // between events

// Keep serves at listen with made-up traffic until ctx ends, and writes how to get in to out.
func Keep(ctx context.Context, listen string, out io.Writer, log *slog.Logger) error {
	// Memory is bounded: finished events expire, and the backlog of an endpoint that stays down has a quota.
	stage, err := newStage(ctx, log, "--listen", listen, "--retention", "15m", "--tenant-backlog", "4MiB", "--disable-after", "1h")
	if err != nil {
		return err
	}
	defer stage.close()
	if err := stage.populate(ctx); err != nil {
		return err
	}
	if err := stage.invite(ctx, out); err != nil {
		return err
	}

	for ctx.Err() == nil {
		// A visitor may have changed a schema or filled a quota, which is no reason to stop.
		_, err := stage.client.Tenant(oneOf(companies).tenant).Publish(ctx, oneOf(catalogue).event())
		if err != nil && ctx.Err() == nil {
			log.Error("an event was refused", "error", err)
		}
		pause(ctx, time.Duration(rand.ExpFloat64()*float64(meanGap)))
	}
	return nil
}

func (s *stage) populate(ctx context.Context) error {
	for _, kind := range catalogue {
		if _, err := s.client.PutEventType(ctx, kind.entry()); err != nil {
			return err
		}
	}
	for _, company := range companies {
		for _, endpoint := range company.endpoints {
			wanted := client.NewSubscription{ID: endpoint.id, Description: endpoint.description, EventTypes: endpoint.eventTypes}
			if _, err := s.subscribe(ctx, company.tenant, wanted, endpoint.behave, nil); err != nil {
				return err
			}
		}
		var opening []client.Event // so that the first look at the console finds every endpoint at work
		for _, kind := range slices.Repeat(catalogue, 2) {
			opening = append(opening, kind.event())
		}
		if _, err := s.client.Tenant(company.tenant).PublishBatch(ctx, opening); err != nil {
			return err
		}
	}
	return nil
}

func oneOf[T any](choices []T) T { return choices[rand.N(len(choices))] }

func (s *stage) invite(ctx context.Context, out io.Writer) error {
	console, err := s.node.ConsoleLink(ctx)
	if err != nil {
		return err
	}
	token, err := s.client.Tenant(troubledTenant).CreateToken(ctx, 24*time.Hour)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, `pombo is sending made-up events to the endpoints of %d made-up customers: healthy, slow and failing.
Everything is on this machine, and nothing is kept. Ctrl-C stops it.

  Console  %s
  Portal   %s
  API      export POMBO_URL=%s POMBO_API_KEY=%s

The console's link works once; after that, sign in with the key. The portal is what %s sees.
`, len(companies), console, token.PortalURL, s.node.URL, s.node.Settings.APIKey, troubledTenant)
	return err
}

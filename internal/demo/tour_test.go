package demo

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/pombo/pombo/client"
)

func TestASceneThatGoesOtherwiseFailsTheTour(t *testing.T) {
	for want, script := range map[string]func(context.Context, *actors) error{
		"the delivery failed after the replies [400], and should have succeeded after [200]": func(ctx context.Context, a *actors) error {
			a.reply.Store(http.StatusBadRequest)
			return success(ctx, a)
		},
		"the receiver did its work 2 times": func(ctx context.Context, a *actors) error {
			a.handled.Add(1)
			return success(ctx, a)
		},
		"waiting for the breaker: context canceled": func(ctx context.Context, a *actors) error {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			if _, err := a.deliver(ctx, "evt_1", client.Succeeded, http.StatusOK); err != nil {
				return err
			}
			cancel()
			_, err := a.awaitBreaker(ctx, true)
			return err
		},
	} {
		err := play(t.Context(), io.Discard, []scene{{"spoiled", "A spoiled scene", script}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

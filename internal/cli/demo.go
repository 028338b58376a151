package cli

import (
	"context"
	"log/slog"

	"github.com/pombo/pombo/internal/demo"
	"github.com/pombo/pombo/internal/telemetry"
)

type demoCommand struct {
	Keep   bool   `help:"In place of the tour, stay up with made-up traffic, and print a link to the console."`
	Listen string `default:"127.0.0.1:0" placeholder:"ADDRESS" help:"With --keep: where to serve. By default, a free port of this machine."`
}

func (demoCommand) Help() string {
	return `The tour checks what it shows, and fails if that is not so. Neither form needs Redis or leaves a file behind.

Examples:

	pombo demo
	pombo demo --keep`
}

func (c demoCommand) Run(ctx context.Context, term terminal) error {
	if !c.Keep {
		return demo.Tour(ctx, term.out)
	}
	log, flush := telemetry.NewLog(term.err, "text", slog.LevelError)
	defer flush()
	return demo.Keep(ctx, c.Listen, term.out, log)
}

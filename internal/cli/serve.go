package cli

import (
	"context"
	"fmt"
	"io"
	"runtime"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/app"
	"github.com/pombo/pombo/internal/datadir"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/telemetry"
	"github.com/pombo/pombo/internal/version"
)

type serveCommand struct {
	app.Settings
}

func (serveCommand) Help() string {
	return `With no flags it keeps a SQLite database in ./pombo-data, and runs a private Redis for its queue. Every flag is also a variable, and lists are comma-separated.

Examples:

	pombo serve --allow-network 127.0.0.1
	pombo serve --redis redis://:password@redis:6379 --database postgres://pombo@db/pombo --listen :8080`
}

// Go collects garbage each time that the heap doubles, and ours is tiny. A ballast of this size
// makes collections rarer. Its bytes are never touched, so they take no memory.
const heapFloor = 48 << 20

// memoryShare leaves the rest of a container to SQLite and the private Redis.
const memoryShare = 0.7

func (c serveCommand) Run(ctx context.Context, term terminal) error {
	defer runtime.KeepAlive(make([]byte, heapFloor))
	// In a container, Go would let its heap grow past the limit. Outside one this does nothing.
	_, _ = memlimit.Set(memlimit.WithRatio(memoryShare))
	log, flush := telemetry.NewLog(term.err, c.LogFormat, c.LogLevel)
	defer flush()
	node, err := app.Start(ctx, c.Settings, log)
	if err != nil {
		return err
	}
	log.Info("serving", "url", node.URL, "role", c.Role, "version", version.String())
	c.greet(ctx, term.out, node)

	<-ctx.Done()
	log.Info("stopping, after the requests and attempts in flight")
	node.Close()
	log.Info("stopped")
	return nil
}

// greet shows a key only if it was made for this run, and is kept nowhere else.
func (c serveCommand) greet(ctx context.Context, out io.Writer, node *app.App) {
	fmt.Fprintf(out, "pombo %s is serving at %s\n", version.String(), node.URL)
	if c.Role != "worker" {
		fmt.Fprintf(out, "\n  Console  %s\n", wayIntoConsole(ctx, out, node))
	}
	if c.Redis != "" {
		return
	}
	flags := ""
	switch {
	case c.InMemory && c.APIKey == "":
		fmt.Fprint(out, "  Data     in memory; nothing is kept\n")
		fmt.Fprintf(out, "  Key      export POMBO_URL=%s POMBO_API_KEY=%s\n", node.URL, node.Settings.APIKey)
	case c.InMemory:
		fmt.Fprint(out, "  Data     in memory; nothing is kept\n")
		flags = " --url " + node.URL
	default:
		if c.Database == "" {
			fmt.Fprintf(out, "  Data     %s\n", c.DataDir)
		}
		if c.APIKey == "" || len(c.EncryptionKey) == 0 {
			fmt.Fprintf(out, "  Keys     %s (back it up: secrets cannot be read without it)\n", c.DataDir.KeysFile())
		}
		if c.DataDir != datadir.Default {
			flags = fmt.Sprintf(" --data-dir %q", c.DataDir)
		}
	}
	fmt.Fprintf(out, `
Next, in another terminal:

  pombo subscriptions create%[1]s --tenant acme https://your.endpoint.example/webhooks
  echo '{"amount": 4200}' | pombo publish%[1]s --tenant acme --type invoice.paid -
  pombo deliveries%[1]s --tenant acme

`, flags)
	if len(c.AllowNetwork) == 0 {
		fmt.Fprint(out, "To deliver to this machine, serve with --allow-network 127.0.0.1\n\n")
	}
}

// Whoever opens the one-time link is an admin, so it is shown to a person and never written to a log.
func wayIntoConsole(ctx context.Context, out io.Writer, node *app.App) string {
	if isTerminal(out) {
		if link, err := node.ConsoleLink(ctx); err == nil {
			return fmt.Sprintf("%s (works once, within %s)", link, input.Duration(access.LinkLife))
		}
	}
	return node.Services.PublicURL + " (sign in with a key)"
}

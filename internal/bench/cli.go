// Package bench measures a webhook sender from outside: it publishes events
// through the sender's API, receives the deliveries on loopback, and times them.
//
// Raw rates say as much about the machine as about the sender, so the package
// also holds a yardstick: a relay that signs and forwards, and stores nothing.
package bench

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"
)

type commands struct {
	Run         runCommand         `cmd:"" help:"Measure one workload against a running sender, and print a line of JSON."`
	Table       tableCommand       `cmd:"" help:"Start pombo and the relay, measure them in turns, and print a Markdown table."`
	Relay       relayCommand       `cmd:"" help:"Serve the yardstick, which signs and forwards events and stores nothing."`
	Certificate certificateCommand `cmd:"" help:"Write a self-signed certificate for run --https."`
}

// console is where a command writes: figures to out, and the rest to progress.
type console struct {
	out, progress io.Writer
}

// Main runs the pombo-bench command line, and exits non-zero if the command fails.
func Main() {
	debug.SetGCPercent(1000) // Leave the CPUs to the sender.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	parser := newParser(ctx, console{out: os.Stdout, progress: os.Stderr})
	parser.FatalIfErrorf(execute(parser, os.Args[1:]))
}

func newParser(ctx context.Context, c console) *kong.Kong {
	return kong.Must(&commands{},
		kong.Name("pombo-bench"),
		kong.Description("Measure a webhook sender from outside, on loopback."),
		rowNames(),
		kong.BindFor(ctx),
		kong.Bind(c),
		kong.ShortUsageOnError(),
	)
}

func execute(parser *kong.Kong, args []string) error {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		return err
	}
	return command.Run()
}

type runCommand struct {
	Target   target   `embed:"" group:"Sender"`
	Workload workload `embed:"" group:"Workload"`
}

// Run prints the result even of a faulty run, which it then reports as an error.
func (r runCommand) Run(ctx context.Context, c console) error {
	res, err := measure(ctx, r.Target, r.Workload)
	if err != nil {
		return err
	}
	if err := json.NewEncoder(c.out).Encode(res); err != nil {
		return err
	}
	return res.fault()
}

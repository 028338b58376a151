// Command inbox is a complete webhook receiver on SQLite. It saves what five kinds of sender post
// to it, answers at once, and handles each event in the background.
//
//	inbox --listen 127.0.0.1:9000 --db inbox.db --secret whsec_…
//	inbox list --db inbox.db --status failed
//	inbox show --db inbox.db evt_123
//	inbox reprocess --db inbox.db evt_123
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

type cli struct {
	DB string `default:"inbox.db" placeholder:"FILE" help:"The SQLite file, or a postgres:// URL (default: ${default})."`

	Serve     serveCommand     `cmd:"" default:"withargs" help:"Receive on /pombo, /stripe, /standard, /github and /generic. The default command."`
	List      listCommand      `cmd:"" help:"List events, newest first."`
	Show      showCommand      `cmd:"" help:"Show an event with its headers and body."`
	Reprocess reprocessCommand `cmd:"" help:"Have the running receiver handle an event again."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the program at once

	var flags cli
	command := kong.Parse(&flags,
		kong.Name("inbox"),
		kong.Description("A webhook receiver that loses nothing and does nothing twice."),
		kong.BindTo(ctx, (*context.Context)(nil)))
	command.FatalIfErrorf(run(ctx, command, flags.DB))
}

func run(ctx context.Context, command *kong.Context, location string) error {
	db, err := openDatabase(ctx, location, command.Command() == "serve")
	if err != nil {
		return err
	}
	defer db.store.DB().Close()
	return command.Run(db)
}

// Package cli is pombo's command line. Each command is a struct of flags in a file of its own,
// whose Run method may take a context.Context and a terminal, and whose Help method gives examples.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/pombo/pombo/internal/datadir"
	"github.com/pombo/pombo/internal/version"
)

// commands is the root. Every flag of a command that is tagged `variables:""` is also a POMBO_
// variable; elsewhere a flag needs an env tag of its own.
type commands struct {
	Demo         demoCommand         `cmd:"" group:"service" help:"See it work, in a few seconds and with nothing to set up."`
	Serve        serveCommand        `cmd:"" group:"service" variables:"" help:"Run the service."`
	Export       exportCommand       `cmd:"" group:"service" variables:"" help:"Back up everything to one file."`
	Import       importCommand       `cmd:"" group:"service" variables:"" help:"Restore an export into an empty database."`
	Doctor       doctorCommand       `cmd:"" group:"service" variables:"" help:"Check the set-up and the database, and say what to do."`
	ResetSecrets resetSecretsCommand `cmd:"" group:"service" variables:"" help:"Make new secrets after the encryption key is lost."`
	Outbox       outboxCommand       `cmd:"" group:"service" help:"Print the SQL for the table that an application publishes through."`
	Keygen       keygenCommand       `cmd:"" group:"service" help:"Make an API key and an encryption key."`

	Publish       publishCommand       `cmd:"" group:"api" help:"Publish the events in a file."`
	Subscriptions subscriptionsCommand `cmd:"" group:"api" help:"List, create, change and test a tenant's subscriptions."`
	Events        eventsCommand        `cmd:"" group:"api" help:"List, show and erase a tenant's events."`
	Deliveries    deliveriesCommand    `cmd:"" group:"api" help:"List, show, replay and cancel a tenant's deliveries."`
	Replay        replayCommand        `cmd:"" group:"api" help:"Send a subscription what it has missed since a time."`
	Portal        portalCommand        `cmd:"" group:"api" help:"Make a link to a tenant's portal."`
	Keys          keysCommand          `cmd:"" group:"api" help:"List, make and revoke API keys."`

	Search          searchCommand          `cmd:"" group:"api" help:"Find events and deliveries in all tenants."`
	Tenants         tenantsCommand         `cmd:"" group:"api" help:"List tenants, and set their names and addresses."`
	Usage           usageCommand           `cmd:"" group:"api" help:"List usage by tenant and day."`
	Audit           auditCommand           `cmd:"" group:"api" help:"List who changed what."`
	SigningProfiles signingProfilesCommand `cmd:"" group:"api" help:"List, add and delete ways to sign."`

	Listen listenCommand `cmd:"" group:"receiver" help:"Forward a tenant's events to a local URL, with no tunnel."`
	Sign   signCommand   `cmd:"" group:"receiver" help:"Sign a body."`
	Verify verifyCommand `cmd:"" group:"receiver" help:"Check a signature, and say why it fails."`

	Completion  completionCommand `cmd:"" group:"other" help:"Print a script that completes commands in a shell."`
	Version     versionCommand    `cmd:"" group:"other" help:"Print the version."`
	VersionFlag kong.VersionFlag  `name:"version" hidden:""`
}

var groups = kong.Groups{
	"service":  "Run the service:",
	"api":      "Use its API:",
	"receiver": "Build a receiver:",
	"other":    "Other commands:",
	"connect":  "Reaching the service:",
}

// The exit statuses.
const (
	exitFailed = 1
	exitUsage  = 2
)

// Main runs the process's command line and exits. The first SIGINT or SIGTERM ends the command's
// context, and a second one ends the process.
func Main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// Run runs one command line, and returns its exit status. A failure is one line on stderr.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	term := terminal{in: stdin, out: stdout, err: stderr}
	answered := false // by --help or --version
	parser := newParser(kong.Writers(stdout, stderr), kong.BindFor(ctx), kong.Bind(term), kong.Exit(func(int) { answered = true }))

	if asksForCompletions(args) && complete(term, parser, args) == nil {
		return 0
	}
	command, err := parser.Parse(withHelp(args))
	if answered {
		return 0
	}
	if err != nil {
		term.notef("pombo: %v (see %s --help)", err, commandOf(err))
		return exitUsage
	}
	if err := command.Run(); err != nil {
		term.notef("pombo: %s", strings.ReplaceAll(err.Error(), "\n", "; "))
		return exitFailed
	}
	return 0
}

func newParser(options ...kong.Option) *kong.Kong {
	return kong.Must(&commands{}, append(options,
		kong.Name("pombo"),
		kong.Description("pombo sends your customers their webhooks: signed, retried and on record."),
		kong.Vars{"version": "pombo " + version.String(), "data_dir": datadir.Default},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, FlagsLast: true, WrapUpperBound: 110}),
		kong.PostBuild(addVariables),
		kong.Resolvers(kong.ResolverFunc(secretFromFile)),
		groups,
	)...)
}

// withHelp reads a bare "pombo", and "pombo help COMMAND", as calls for help.
func withHelp(args []string) []string {
	if len(args) > 0 && args[0] != "help" {
		return args
	}
	return append(append([]string{}, args[min(1, len(args)):]...), "--help")
}

// commandOf returns as much of the command's name as was understood before a usage error.
func commandOf(err error) string {
	words := []string{"pombo"}
	if usage, ok := errors.AsType[*kong.ParseError](err); ok && usage.Context != nil {
		for _, step := range usage.Context.Path {
			if step.Command != nil {
				words = append(words, step.Command.Name)
			}
		}
	}
	return strings.Join(words, " ")
}

func addVariables(parser *kong.Kong) error {
	for _, command := range parser.Model.Children {
		for _, flag := range command.Flags {
			if command.Tag.Has("variables") && len(flag.Envs) == 0 && !flag.Tag.Has("novariable") {
				flag.Envs = []string{"POMBO_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))}
				flag.Tag.Envs = flag.Envs
			}
		}
	}
	return nil
}

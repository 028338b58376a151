package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pombo/pombo/client"
)

const replayPoll = 200 * time.Millisecond

type replayCommand struct {
	optionalTenant
	Start startReplay `cmd:"" default:"withargs" help:"Start a replay, and wait until all is queued. This is the default."`
	List  listReplays `cmd:"" help:"List a tenant's replays, with what has come of them."`
}

func (replayCommand) Help() string {
	return `Queues every kept event in the range that the subscription wants and has not received: those that failed, and those that it missed while disabled or not yet created. The service does the work, and goes on if this command is stopped. For its flags, see pombo replay start --help, and for one delivery, pombo deliveries replay.

Examples:

	pombo replay --tenant acme --subscription billing --since 2d
	pombo replay --all-tenants --since 6h --only failed --dry-run
	pombo replay list --tenant acme`
}

// Validate keeps a replay that names a tenant from going to all of them.
func (c replayCommand) Validate() error {
	switch {
	case !c.Start.AllTenants:
		return c.require()
	case c.Tenant != "":
		return errors.New("--all-tenants cannot go with --tenant or POMBO_TENANT")
	}
	return nil
}

type startReplay struct {
	Subscription     string                 `short:"s" xor:"whom" required:"" placeholder:"ID" help:"The subscription to send to."`
	AllTenants       bool                   `xor:"whom" required:"" help:"Every subscription of every tenant instead."`
	Since            moment                 `required:"" placeholder:"TIME" help:"Events accepted, due or failed from this time on: 2027-01-02T10:00:00Z, or 2h for two hours ago."`
	Until            moment                 `placeholder:"TIME" help:"The end of the range. By default, now."`
	Only             *client.DeliveryStatus `enum:"failed" xor:"which" placeholder:"failed" help:"Leave out the events that have no delivery."`
	IncludeSucceeded bool                   `xor:"which" help:"Also send again what has succeeded."`
	DryRun           bool                   `help:"Only count what would be queued."`
	NoWait           bool                   `help:"Start the replay, and do not wait for it."`
	format
}

func (c startReplay) Run(ctx context.Context, term terminal, service *client.Client, parent *replayCommand) error {
	events := client.ReplayRange{Since: c.Since.at, Until: c.Until.at, IncludeSucceeded: c.IncludeSucceeded, Only: valueOf(c.Only)}
	tenant := service.Tenant(parent.Tenant)
	switch {
	case c.DryRun && c.AllTenants:
		return c.showCount(term)(service.CountReplays(ctx, events))
	case c.DryRun:
		return c.showCount(term)(tenant.CountReplay(ctx, c.Subscription, events))
	case c.AllTenants:
		return c.replayAll(ctx, term, service, events)
	}
	replay, err := tenant.StartReplay(ctx, c.Subscription, events)
	if err == nil && !c.NoWait {
		replay, err = awaitReplay(ctx, term.progress(0), tenant, replay)
	}
	switch {
	case err != nil:
	case c.JSON:
		err = term.printJSON(replay)
	case replay.Status == client.ReplayRunning:
		term.printf("Started replay %s.", replay.ID)
	default:
		term.printf("Replay %s %s: %s.", replay.ID, replay.Status, progressOf(replay))
	}
	return cmp.Or(err, stoppedEarly(replay))
}

// showCount returns a function that takes a dry run's results.
func (c startReplay) showCount(term terminal) func(client.ReplayCount, error) error {
	return func(result client.ReplayCount, err error) error {
		if err != nil {
			return err
		}
		noteSkipped(term, result.Skipped)
		return show(term, c.format, result, func(t *table, result client.ReplayCount) {
			t.row("Would queue " + count(result.Queued, "delivery") + ".")
		})
	}
}

func (c startReplay) replayAll(ctx context.Context, term terminal, service *client.Client, events client.ReplayRange) error {
	started, err := service.StartReplays(ctx, events)
	noteSkipped(term, started.Skipped)
	queued, stopped := 0, error(nil)
	for i := 0; i < len(started.Replays) && err == nil && !c.NoWait; i++ {
		replay := &started.Replays[i]
		*replay, err = awaitReplay(ctx, term.progress(0), service.Tenant(replay.Tenant), *replay)
		queued, stopped = queued+replay.Queued, cmp.Or(stopped, stoppedEarly(*replay))
	}
	switch {
	case err != nil:
	case c.JSON:
		err = term.printJSON(started)
	case c.NoWait:
		term.printf("Started %s.", count(len(started.Replays), "replay"))
	default:
		term.printf("%s queued %s.", count(len(started.Replays), "replay"), count(queued, "delivery"))
	}
	return cmp.Or(err, stopped)
}

func noteSkipped(term terminal, skipped []client.SkippedSubscription) {
	for _, s := range skipped {
		term.notef("Skipped in tenant %s: %s", s.Tenant, s.Detail)
	}
}

func stoppedEarly(replay client.Replay) error {
	if replay.Status != client.ReplayStopped {
		return nil
	}
	return fmt.Errorf("the replay stopped early, because subscription %s of tenant %s was disabled or deleted", replay.SubscriptionID, replay.Tenant)
}

type listReplays struct{ listing }

var replayColumns = columns[client.Replay]{
	"replays", []string{"ID", "SUBSCRIPTION", "STATUS", "QUEUED", "SUCCEEDED", "FAILED", "PENDING", "SINCE"},
	func(r client.Replay) []string {
		return []string{r.ID, r.SubscriptionID, string(r.Status), fmt.Sprint(r.Queued), fmt.Sprint(r.Succeeded), fmt.Sprint(r.Failed), fmt.Sprint(r.Pending), when(r.Since)}
	},
}

func (c listReplays) Run(ctx context.Context, term terminal, tenant client.Tenant) error {
	return replayColumns.list(term, c.listing, tenant.Replays(ctx))
}

func awaitReplay(ctx context.Context, bar *progress, tenant client.Tenant, replay client.Replay) (client.Replay, error) {
	defer bar.clear()
	for wait := time.Duration(0); replay.Status == client.ReplayRunning; wait = replayPoll {
		bar.show(0, "%s", progressOf(replay))
		pause(ctx, wait)
		latest, err := tenant.Replay(ctx, replay.ID)
		if err != nil {
			return replay, fmt.Errorf("stopped waiting for replay %s, which goes on in the service: %w", replay.ID, err)
		}
		replay = latest
	}
	return replay, nil
}

func progressOf(replay client.Replay) string {
	return fmt.Sprintf("looked at %s, queued %s", count(replay.Scanned, "event"), count(replay.Queued, "delivery"))
}

// pause waits, unless ctx ends first.
func pause(ctx context.Context, wait time.Duration) {
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
}

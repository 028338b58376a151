package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/pombo/pombo/client"
)

const replayPoll = 200 * time.Millisecond

type replayCommand struct {
	tenantFlags
	Subscription     string `short:"s" required:"" placeholder:"ID" help:"The subscription to send to."`
	Since            moment `required:"" placeholder:"TIME" help:"Events accepted from this time on: 2027-01-02T10:00:00Z, or 2h for two hours ago."`
	Until            moment `placeholder:"TIME" help:"Events accepted before this time. By default, now."`
	IncludeSucceeded bool   `help:"Also send again what has succeeded."`
	NoWait           bool   `help:"Start the replay, and do not wait for it."`
	format
}

func (replayCommand) Help() string {
	return `Queues every kept event in the range that the subscription wants and has not received: those that failed, and those that it missed while disabled or not yet created. The service does the work, and goes on if this command is stopped. For one delivery, see pombo deliveries replay.

Example:

	pombo replay --tenant acme --subscription billing --since 2d`
}

func (c replayCommand) Run(ctx context.Context, term terminal, tenant client.Tenant) error {
	events := client.ReplayRange{Since: c.Since.at, Until: c.Until.at, IncludeSucceeded: c.IncludeSucceeded}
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
	if err == nil && replay.Status == client.ReplayStopped {
		err = fmt.Errorf("the replay stopped early, because subscription %s was disabled or deleted", c.Subscription)
	}
	return err
}

func awaitReplay(ctx context.Context, bar *progress, tenant client.Tenant, replay client.Replay) (client.Replay, error) {
	defer bar.clear()
	for replay.Status == client.ReplayRunning {
		bar.show(0, "%s", progressOf(replay))
		pause(ctx, replayPoll)
		latest, err := tenant.Replay(ctx, replay.ID)
		if err != nil {
			return replay, fmt.Errorf("replay %s goes on in the service, unwatched: %w", replay.ID, err)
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

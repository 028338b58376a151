package console

import (
	"slices"
	"time"

	"github.com/pombo/pombo/delivery"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

// outcomeOf goes by what came of a replay's own deliveries, and not by whether it has queued them all.
func outcomeOf(p delivery.Progress) verdict {
	switch {
	case p.Status == webhook.ReplayRunning || p.Pending > 0:
		return verdict{"warn", "Under way", "It goes on if you leave this page."}
	case p.Status != webhook.ReplayCompleted:
		return verdict{"bad", "Stopped", "The subscription was disabled or deleted before every event was queued."}
	case p.Failed > 0:
		return verdict{"bad", "Finished with failures", "Some deliveries failed again, or were canceled. Mend the endpoint, then replay once more."}
	case p.Queued == 0:
		return verdict{"idle", "Nothing to send", "It found no event to add to the queue."}
	}
	return verdict{"good", "Finished", "None of its deliveries failed."}
}

type replaysPage struct {
	input.Page[delivery.Progress]
	Names map[string]string
}

func (c *console) replays(v *visit) (err error) {
	var p replaysPage
	if p.Page, err = c.Delivery.Replays(v.Context(), v.Tenant, v.paging()); err != nil {
		return err
	}
	if p.Names, err = c.subscriptionNames(v); err != nil {
		return err
	}
	return show(v, "replays", p)
}

type replayPage struct {
	delivery.Progress
	Subscription subscriptions.View // empty once it is deleted
	Recent       deliveryTable
}

// Finished is how many of the queued deliveries have succeeded or failed.
func (p replayPage) Finished() int { return p.Queued - p.Pending }

func (c *console) replayProgress(v *visit) (err error) {
	var p replayPage
	if p.Progress, err = c.Delivery.Progress(v.Context(), v.Tenant, v.id); err != nil {
		return err
	}
	if p.Subscription, err = c.viewOf(v.Context(), v.Tenant, p.SubscriptionID); unlessMissing(err) != nil {
		return err
	}
	if p.Recent, err = c.recentOf(v, p.SubscriptionID); err != nil {
		return err
	}
	return show(v, "replay", p)
}

// How long after a resume the pages recall that a subscription was disabled.
const reminderLife = 7 * 24 * time.Hour

// lastDisabled returns the latest period in which a subscription was disabled, if that ended within reminderLife.
func lastDisabled(sub *subscriptions.Subscription) (span webhook.Span) {
	if n := len(sub.PastDisabled); n > 0 && time.Since(sub.PastDisabled[n-1].Until.UTC()) < reminderLife {
		return sub.PastDisabled[n-1]
	}
	return span
}

// unreplayed returns the period from lastDisabled, unless a replay has covered it.
func unreplayed(sub *subscriptions.Subscription, replays []delivery.Progress) *webhook.Span {
	span := lastDisabled(sub)
	covers := func(p delivery.Progress) bool {
		return p.Only == "" && p.Since != nil && !p.Since.After(span.From.UTC()) && (p.Until.IsZero() || !p.Until.Before(span.Until.UTC()))
	}
	if span.From == 0 || sub.Status == webhook.Disabled || slices.ContainsFunc(replays, covers) {
		return nil
	}
	return &span
}

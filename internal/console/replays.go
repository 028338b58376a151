package console

import (
	"net/http"
	"time"

	"github.com/pombo/pombo/delivery"
	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

func (c *console) replayForm(v *visit) error {
	view, err := c.viewOf(v.Context(), v.Tenant, v.id)
	if err != nil {
		return err
	}
	return show(v, "replay-form", view)
}

func (c *console) replayRange(v *visit) error {
	progress, err := c.startReplay(v)
	if v.refused(err) {
		return c.replayForm(v)
	}
	return v.goTo(v.pathTo("replays", progress.ID), "", err)
}

func (c *console) startReplay(v *visit) (delivery.Progress, error) {
	f := &fields{visit: v}
	events := delivery.Range{Since: optional(f, "since", v.asTime), IncludeSucceeded: v.Field("include_succeeded") != ""}
	if last := optional(f, "last", asDuration); last != nil {
		events.Since = &input.Time{Time: time.Now().Add(-time.Duration(*last))}
	}
	switch {
	case f.err != nil:
		return delivery.Progress{}, f.err
	case v.Field("resume") != "" && events.Since != nil:
		_, progress, err := c.Delivery.ResumeAndReplay(v.Context(), v.Tenant, v.id, *events.Since)
		return progress, err
	}
	return c.Delivery.ReplayRange(v.Context(), v.Tenant, v.id, events)
}

type replayPage struct {
	delivery.Progress
	Waiting      int
	Subscription subscriptions.View
	Recent       deliveryTable
}

// Finished is how many of the queued deliveries have succeeded or failed.
func (p replayPage) Finished() int { return p.Queued - p.Waiting }

// Done reports whether nothing more will happen.
func (p replayPage) Done() bool { return p.Status == webhook.ReplayCompleted && p.Waiting == 0 }

func (c *console) replayProgress(v *visit) (err error) {
	var p replayPage
	if p.Progress, err = c.Delivery.Progress(v.Context(), v.Tenant, v.id); err != nil {
		return err
	}
	if p.Subscription, err = c.viewOf(v.Context(), v.Tenant, p.SubscriptionID); err != nil && !problem.Is(err, http.StatusNotFound) {
		return err
	}
	if p.Waiting, err = c.stillWaiting(v, p); err != nil {
		return err
	}
	if p.Recent, err = c.recentOf(v, p.SubscriptionID); err != nil {
		return err
	}
	return show(v, "replay", p)
}

// stillWaiting is at most how many of the queued deliveries have yet to finish.
// The subscription's count holds newer ones too, so the replay's own range says when it is none.
func (c *console) stillWaiting(v *visit, p replayPage) (int, error) {
	pending, err := c.History.Deliveries(v.Context(), v.Tenant, history.DeliveryFilter{
		Status: webhook.Pending, SubscriptionID: p.SubscriptionID, Period: history.Period{Until: p.Until}, Paging: input.Paging{Limit: 1},
	})
	if len(pending.Data) == 0 {
		return 0, err
	}
	return min(p.Subscription.Health.Pending, p.Queued), nil
}

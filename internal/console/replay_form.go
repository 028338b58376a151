package console

import (
	"cmp"
	"time"

	"github.com/pombo/pombo/delivery"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

// The form replays for one subscription or, at a path that names none, for all tenants.
type replayForm struct {
	Subscription *subscriptions.View
	Starts       []option  // since when
	Kinds        []option  // which events
	Began        time.Time // the failures

	// What it would do, once that has been counted:
	Since   time.Time
	Count   int
	Skipped []delivery.Skipped
}

// The values of the field "last" that are no duration.
const (
	sinceFailures = "failures"
	sinceATime    = ""
)

// failuresBegan returns the start of a subscription's latest trouble, or zero if that is not known.
func failuresBegan(sub *subscriptions.Subscription) time.Time {
	began := sub.Health.FailingSince
	disabled := lastDisabled(sub).From
	if sub.Status == webhook.Disabled {
		disabled = sub.StatusSince
	}
	if disabled != 0 {
		began = min(cmp.Or(began, sub.Health.LastFailure.At, disabled), disabled)
	}
	if began == 0 {
		return time.Time{}
	}
	return began.UTC().Truncate(time.Second)
}

func (c *console) replayForm(v *visit) error { return c.showReplayForm(v, false) }

// countReplay answers the form's script as the reader chooses, since a count can be slow.
func (c *console) countReplay(v *visit) error { return c.showReplayForm(v, true) }

func (c *console) showReplayForm(v *visit, count bool) error {
	sub, err := c.existing(v)
	if err != nil {
		return err
	}
	form := replayForm{
		Starts: []option{{"1h", "in the last hour"}, {"24h", "in the last 24 hours"}, {"7d", "in the last 7 days"}, {sinceATime, "since a time"}},
		Kinds: []option{
			{"", "All that were missed: those that failed, and those from while the subscription was disabled or did not yet exist"},
			{"failed", "Only those whose delivery failed"},
			{"all", "Also those that arrived, for an endpoint that answered 2xx and then lost them"},
		},
	}
	start, kind := "24h", "failed"
	if sub != nil {
		view, err := c.Subscriptions.Show(v.Context(), sub)
		if form.Subscription, kind = &view, ""; err != nil {
			return err
		}
		if form.Began = failuresBegan(sub); !form.Began.IsZero() {
			start = sinceFailures
			form.Starts = append([]option{{start, "since the failures began, on " + exactly(form.Began, v.Zone)}}, form.Starts...)
		}
	}
	if !v.Form.Has("last") && !v.Form.Has("since") {
		v.Form.Set("last", start)
		v.Form.Set("kind", kind)
	}
	if count {
		if err := c.count(v, &form); err != nil && !v.refused(err) {
			return err
		}
	}
	return show(v, "replay-form", form)
}

func (c *console) count(v *visit, form *replayForm) error {
	events, err := v.replayRange()
	if err != nil {
		return err
	}
	if form.Subscription != nil {
		form.Count, err = c.Delivery.CountRange(v.Context(), v.Tenant, v.id, events)
	} else {
		var all delivery.Replays
		all, err = c.Delivery.ReplayAll(v.Context(), events, true)
		form.Count, form.Skipped = all.Queued, all.Skipped
	}
	if err == nil {
		form.Since = events.Since.Time
	}
	return err
}

func (v *visit) replayRange() (delivery.Range, error) {
	f, events := &fields{visit: v}, delivery.Range{IncludeSucceeded: v.Field("kind") == "all"}
	if v.Field("kind") == "failed" {
		events.Only = "failed"
	}
	switch last := v.Field("last"); {
	case last == sinceATime:
		if events.Since = optional(f, "since", v.asTime); events.Since == nil {
			f.note("since", problem.Invalid("give a date and a time"))
		} else if events.Since.Time.After(time.Now()) {
			f.note("since", problem.Invalid("that is in the future, in %s", v.FormZone()))
		}
	case last != sinceFailures:
		events.Since = &input.Time{Time: time.Now().Add(-time.Duration(orZero(f, "last", asDuration)))}
	default: // as it was when the form was shown, since a recovery clears it
		events.Since = new(orZero(f, "began", v.asTime))
	}
	return events, f.err
}

func (c *console) startReplay(v *visit) error {
	events, err := v.replayRange()
	var progress delivery.Progress
	var all delivery.Replays
	switch {
	case err != nil:
	case v.id == "":
		if all, err = c.Delivery.ReplayAll(v.Context(), events, false); err == nil {
			return show(v, "replays-started", all)
		}
	case v.Field("resume") != "":
		_, progress, err = c.Delivery.ResumeAndReplay(v.Context(), v.Tenant, v.id, *events.Since)
	default:
		progress, err = c.Delivery.ReplayRange(v.Context(), v.Tenant, v.id, events)
	}
	if v.refused(err) {
		return c.replayForm(v)
	}
	return v.goTo(v.pathTo("replays", progress.ID), "", err)
}

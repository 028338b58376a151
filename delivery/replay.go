package delivery

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

// Range selects the events to replay: those that were accepted, fell due or failed in it.
type Range struct {
	Since            *input.Time `json:"since"`
	Until            *input.Time `json:"until"`
	IncludeSucceeded bool        `json:"include_succeeded"`
}

// Progress is the state of a range replay.
type Progress struct {
	ID             string               `json:"id"`
	SubscriptionID string               `json:"subscription_id"`
	Status         webhook.ReplayStatus `json:"status"`
	Scanned        int                  `json:"scanned"`
	Queued         int                  `json:"queued"`
	Until          time.Time            `json:"-"` // the end of its range
}

func progressOf(r *webhook.Replay) Progress {
	return Progress{r.ID, r.SubscriptionID, r.Status, r.Scanned, r.Queued, r.Before.UTC()}
}

// ReplayRange starts a replay that queues every kept event in the range that the
// subscription wants and has not received.
func (s *Service) ReplayRange(ctx context.Context, tenant, id string, r Range) (Progress, error) {
	sub, err := s.Subscriptions.Get(ctx, tenant, id)
	switch {
	case err != nil:
		return Progress{}, err
	case r.Since == nil:
		return Progress{}, problem.Invalid("since: is required; give the time from which to replay")
	case r.Until != nil && !r.Until.Time.After(r.Since.Time):
		return Progress{}, problem.Invalid("until: must be after since")
	case sub.Status == webhook.Disabled:
		return Progress{}, errDisabled(id)
	}
	replay := s.newReplay(sub, r)
	fence, err := s.Store.Fence(ctx, sub.TenantID)
	if err != nil {
		return Progress{}, err
	}
	replay.Before = min(replay.Before, fence+1)
	defer s.wakeReplays()
	return progressOf(replay), s.startReplay(ctx, sub, replay)
}

// ResumeAndReplay resumes a subscription, and replays what it has missed since
// a time ahead of new events.
func (s *Service) ResumeAndReplay(ctx context.Context, tenant, id string, since input.Time) (*subscriptions.Subscription, Progress, error) {
	sub, err := s.Subscriptions.Get(ctx, tenant, id)
	if err != nil {
		return nil, Progress{}, err
	}
	// The gate must be up before anything flows, and the first step must come after the
	// resume. The range stays open until that step, so it covers all that was missed.
	replay := s.newReplay(sub, Range{Since: &since})
	replay.Gated, replay.Due = true, replay.Due.Add(5*time.Second)
	if err := s.startReplay(ctx, sub, replay); err != nil {
		return nil, Progress{}, err
	}
	if sub, err = s.Subscriptions.Resume(ctx, tenant, id); err != nil {
		return nil, Progress{}, err
	}
	defer s.wakeReplays()
	return sub, progressOf(replay), unlessGone(s.Store.PutOffReplay(ctx, replay, 0))
}

func (s *Service) newReplay(sub *subscriptions.Subscription, r Range) *webhook.Replay {
	var until time.Time
	if r.Until != nil {
		until = r.Until.Time
	}
	from, before := history.Period{Since: r.Since.Time, Until: until}.Positions()
	return &webhook.Replay{
		SubscriptionKey: sub.SubscriptionKey, ID: "rpl_" + ulid.Make().String(), Status: webhook.ReplayRunning, Due: s.Store.Now(),
		ReplayRange: webhook.ReplayRange{SubscriptionID: sub.ID, Since: from, Before: before, IncludeSucceeded: r.IncludeSucceeded},
	}
}

func (s *Service) startReplay(ctx context.Context, sub *subscriptions.Subscription, replay *webhook.Replay) error {
	switch err := s.Store.StartReplay(ctx, replay); {
	case errors.Is(err, store.ErrTooManyReplays):
		return problem.Later(http.StatusTooManyRequests, 30*time.Second, "tenant %s has %d replays running; wait for one to end", sub.Tenant, store.MostReplays)
	case errors.Is(err, store.ErrNotFound):
		return problem.NotFound("tenant %s has been erased", sub.Tenant)
	default:
		return err
	}
}

// Progress returns how far a range replay has come.
func (s *Service) Progress(ctx context.Context, tenantName, id string) (Progress, error) {
	tenant, err := s.Store.Tenant(ctx, tenantName)
	if err != nil {
		return Progress{}, err
	}
	replay, err := s.Store.Replay(ctx, tenant.ID, id)
	switch {
	case err != nil:
		return Progress{}, err
	case replay == nil:
		return Progress{}, problem.NotFound("tenant %s has no replay %.140q; it may have expired", tenantName, id)
	}
	return progressOf(replay), nil
}

package delivery

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/audit"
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
	Only             string      `json:"only"` // "failed" leaves out the events that have no delivery
}

// Progress is the state of a range replay. Its status says how far the queueing has
// come, and its counts say what became of the deliveries that it queued.
type Progress struct {
	ID             string               `json:"id"`
	Tenant         string               `json:"tenant"`
	SubscriptionID string               `json:"subscription_id"`
	Status         webhook.ReplayStatus `json:"status"`
	Since          *time.Time           `json:"since"` // nil for one from format 1
	Until          time.Time            `json:"until,omitzero"`
	Only           string               `json:"only,omitzero"`
	Scanned        int                  `json:"scanned"`
	Queued         int                  `json:"queued"`
	Succeeded      int                  `json:"succeeded"`
	Failed         int                  `json:"failed"`
	Pending        int                  `json:"pending"`
}

func progressOf(tenant string, r *webhook.Replay) Progress {
	p := Progress{
		ID: r.ID, Tenant: tenant, SubscriptionID: r.SubscriptionID, Status: r.Status, Since: r.Since.Shown(),
		Scanned: r.Scanned, Queued: r.Queued, Succeeded: r.Succeeded, Failed: r.Failed, Pending: r.Queued - r.Uncounted - r.Succeeded - r.Failed,
	}
	if r.Before != webhook.Never {
		p.Until = r.Before.UTC()
	}
	if r.OnlyFailed {
		p.Only = onlyFailed
	}
	return p
}

const (
	onlyFailed = "failed"
	clockSkew  = 5 * time.Second // by which a caller's now may be ahead of ours
)

func (r Range) check(field string) error {
	switch {
	case r.Since == nil:
		return problem.Invalid("%s: is required; give the time from which to replay", field)
	case time.Until(r.Since.Time) > clockSkew:
		return problem.Invalid("%s: is in the future, so nothing would be replayed; check its time zone", field)
	case r.Until != nil && !r.Until.Time.After(r.Since.Time):
		return problem.Invalid("until: must be after since")
	case r.Only != "" && r.Only != onlyFailed:
		return problem.Invalid(`only: must be "failed", or be left out`)
	case r.Only != "" && r.IncludeSucceeded:
		return problem.Invalid("only: cannot go with include_succeeded; give one of them")
	}
	return nil
}

// ReplayRange starts a replay that queues every kept event in the range that the
// subscription wants and has not received.
func (s *Service) ReplayRange(ctx context.Context, tenant, id string, r Range) (Progress, error) {
	sub, err := s.replayable(ctx, tenant, id, r)
	if err != nil {
		return Progress{}, err
	}
	replay := s.newReplay(sub, r)
	fence, err := s.Store.Fence(ctx, sub.TenantID)
	if err != nil {
		return Progress{}, err
	}
	replay.Before = min(replay.Before, fence+1)
	defer s.wakeReplays()
	return progressOf(tenant, replay), s.startReplay(ctx, sub, replay)
}

func (s *Service) replayable(ctx context.Context, tenant, id string, r Range) (*subscriptions.Subscription, error) {
	sub, err := s.Subscriptions.Get(ctx, tenant, id)
	if err = cmp.Or(err, r.check("since")); err == nil && sub.Status == webhook.Disabled {
		err = errDisabled(id)
	}
	return sub, err
}

// CountRange returns how many deliveries ReplayRange would queue now, or would once a disabled subscription is resumed.
func (s *Service) CountRange(ctx context.Context, tenant, id string, r Range) (total int, err error) {
	sub, err := s.Subscriptions.Get(ctx, tenant, id)
	if err := cmp.Or(err, r.check("since")); err != nil {
		return 0, err
	}
	replay, owner := s.newReplay(sub, r), &webhook.Tenant{ID: sub.TenantID, Name: tenant}
	for replay.Before = min(replay.Before, s.Store.Now()); ; {
		step, count := store.ReplayStep{Before: replay.Before, Last: true}, 0
		if err = s.planStep(ctx, owner, sub, replay, &step); err == nil {
			count, err = s.Store.CountOwed(ctx, replay, step.Wanted)
		}
		if total, replay.After = total+count, step.After; step.Last || err != nil {
			return total, err
		}
	}
}

// ResumeAndReplay resumes a subscription, and replays what it has missed since
// a time ahead of new events.
func (s *Service) ResumeAndReplay(ctx context.Context, tenant, id string, since input.Time) (*subscriptions.Subscription, Progress, error) {
	sub, err := s.Subscriptions.Get(ctx, tenant, id)
	if err := cmp.Or(err, Range{Since: &since}.check("replay_since")); err != nil {
		return nil, Progress{}, err
	}
	// The replay is stored before the resume, with a gate that holds back newer events, so
	// that none overtakes it. Its first step waits until after the resume. The range has no
	// end until that step, so it covers all that was missed.
	replay := s.newReplay(sub, Range{Since: &since})
	replay.Gated, replay.Due = true, replay.Due.Add(5*time.Second)
	if err := s.startReplay(ctx, sub, replay); err != nil {
		return nil, Progress{}, err
	}
	if sub, err = s.Subscriptions.Resume(ctx, tenant, id); err != nil {
		return nil, Progress{}, err
	}
	defer s.wakeReplays()
	return sub, progressOf(tenant, replay), unlessGone(s.Store.PutOffReplay(ctx, replay, 0))
}

func (s *Service) newReplay(sub *subscriptions.Subscription, r Range) *webhook.Replay {
	var until time.Time
	if r.Until != nil {
		until = r.Until.Time
	}
	from, before := history.Period{Since: r.Since.Time, Until: until}.Positions()
	return &webhook.Replay{
		SubscriptionKey: sub.SubscriptionKey, ID: "rpl_" + ulid.Make().String(), Status: webhook.ReplayRunning, Due: s.Store.Now(),
		SubscriptionID: sub.ID, Since: from, Before: before, IncludeSucceeded: r.IncludeSucceeded, OnlyFailed: r.Only == onlyFailed,
	}
}

func (s *Service) startReplay(ctx context.Context, sub *subscriptions.Subscription, replay *webhook.Replay) error {
	p := progressOf(sub.Tenant, replay)
	asked := map[string]any{"subscription_id": sub.ID, "since": p.Since, "only": p.Only, "include_succeeded": replay.IncludeSucceeded}
	switch err := s.Store.StartReplay(ctx, replay, audit.Diff(nil, asked)); {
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
	return progressOf(tenantName, replay), nil
}

// Replays returns a page of a tenant's replays, newest first.
func (s *Service) Replays(ctx context.Context, tenantName string, paging input.Paging) (page input.Page[Progress], err error) {
	tenant, err := s.Store.Tenant(ctx, tenantName)
	if err != nil {
		return page, err
	}
	replays, err := s.Store.Replays(ctx, tenant.ID)
	if err != nil {
		return page, err
	}
	all := make([]Progress, len(replays))
	for i, replay := range replays {
		all[i] = progressOf(tenantName, replay)
	}
	return input.PageOf(all, paging, func(p Progress) string { return p.ID })
}

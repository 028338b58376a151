package delivery

import (
	"context"
	"errors"
	"net/http"

	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/webhook"
)

// Replays answers a replay over all tenants.
type Replays struct {
	Started []Progress
	Queued  int       // by a dry run
	Skipped []Skipped // subscriptions that could not take a replay
}

// Skipped is a subscription that a replay over all tenants has left out.
type Skipped struct {
	Tenant         string `json:"tenant"`
	SubscriptionID string `json:"subscription_id"`
	Detail         string `json:"detail"`
}

// ReplayAll starts a replay for each subscription of each tenant that has something to
// get from it. A dry run only counts. Repeating it after an error queues nothing twice.
func (s *Service) ReplayAll(ctx context.Context, r Range, dryRun bool) (all Replays, err error) {
	if err := r.check("since"); err != nil {
		return all, err
	}
	candidates, err := s.Store.Replayable(ctx, r.Only == onlyFailed, webhook.TimeOf(r.Since.Time))
	for i := 0; i < len(candidates) && err == nil; i++ {
		sub, count := candidates[i], 0
		switch {
		case sub.Status == webhook.Disabled:
			err = errDisabled(sub.ID)
		case dryRun:
			count, err = s.CountRange(ctx, sub.Tenant, sub.ID, r)
		default:
			var started Progress
			if started, err = s.ReplayRange(ctx, sub.Tenant, sub.ID, r); err == nil {
				all.Started = append(all.Started, started)
			}
		}
		all.Queued += count
		if refusal, ok := errors.AsType[*problem.Problem](err); ok && refusal.Status < http.StatusInternalServerError {
			all.Skipped, err = append(all.Skipped, Skipped{sub.Tenant, sub.ID, refusal.Detail}), nil
		}
	}
	return all, err
}

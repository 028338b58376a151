package delivery

import (
	"context"
	"errors"

	"github.com/pombo/pombo/internal/expr"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/subscriptions"
)

// PreviewBody is Preview for a subscription that need not exist yet, and so has no headers.
func (s *Service) PreviewBody(ctx context.Context, tenant string, trial Trial) (body []byte, matches bool, err error) {
	event, err := s.eventOf(ctx, tenant, trial)
	if err != nil {
		return nil, false, err
	}
	blank := subscriptions.Subscription{Tenant: tenant}
	sub, err := blank.With(subscriptions.Change{Filter: trial.Filter, Transform: trial.Transform, Body: trial.Body})
	if err != nil {
		return nil, false, err
	}
	if matches, err = sub.WantsStored(ctx, event); err != nil && !errors.Is(err, expr.ErrMissing) {
		return nil, false, problem.Invalid("filter: fails on this event: %s", errorText(err))
	}
	m, err := messageFor(ctx, sub, event)
	if err != nil {
		return nil, false, err
	}
	return m.Body, matches, nil
}

package delivery

import (
	"context"
	"errors"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
)

// Replay sends one delivery now, and starts its schedule again.
func (s *Service) Replay(ctx context.Context, tenant, id string) (history.Delivery, error) {
	var target store.Delivery
	find := func() (*store.Record, error) {
		_, record, d, err := s.History.DeliveryRecord(ctx, tenant, id)
		if err == nil {
			target = *d
		}
		return record, err
	}
	err := s.History.InRedis(ctx, tenant, find, func(event *store.Event) error { return s.Store.ReplayDelivery(ctx, event, target.Lane) })
	switch {
	case errors.Is(err, store.ErrDisabled):
		return history.Delivery{}, errDisabled(target.Subscription)
	case errors.Is(err, store.ErrDeleted), errors.Is(err, store.ErrErased), errors.Is(err, store.ErrWorn):
		return history.Delivery{}, problem.Conflict("%v, so the delivery cannot be replayed", err)
	case err != nil:
		return history.Delivery{}, err
	}
	return s.History.Delivery(ctx, tenant, id)
}

func errDisabled(subscription string) error {
	return problem.Conflict("subscription %s is disabled; resume it, then replay", subscription)
}

// Cancel ends a pending delivery. Canceling it again is no error.
func (s *Service) Cancel(ctx context.Context, tenant, id string) (history.Delivery, error) {
	if key, ok := store.ParseDeliveryID(id); ok {
		if err := s.Store.Cancel(ctx, tenant, key); err != nil {
			return history.Delivery{}, err
		}
	}
	view, err := s.History.Delivery(ctx, tenant, id)
	if err == nil && (view.Status == store.StatusSucceeded || view.Status == store.StatusFailed) {
		err = problem.Conflict("delivery %s has %s already; only a pending one can be canceled", id, view.Status)
	}
	return view, err
}

// EraseTenant ends a tenant's subscriptions and hides its events at once, and
// starts the job that removes them.
func (s *Service) EraseTenant(ctx context.Context, tenant string) error {
	defer s.wakeJobs(tenant)
	return s.Store.EraseTenant(ctx, tenant)
}

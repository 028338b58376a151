package delivery

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/expr"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

// Replay sends one delivery now, and starts its schedule again.
func (s *Service) Replay(ctx context.Context, tenant, id string) (history.Delivery, error) {
	view, err := s.History.Delivery(ctx, tenant, id)
	change := s.Store.ReplayDelivery
	if err == nil && view.Reason != nil && *view.Reason == webhook.ReasonFilterFailed {
		change, err = s.judgeAgain(ctx, tenant, view)
	}
	if err == nil {
		view, err = s.changeDelivery(ctx, tenant, id, change)
	}
	switch {
	case errors.Is(err, store.ErrDisabled):
		return view, errDisabled(view.SubscriptionID)
	case errors.Is(err, store.ErrDeleted), errors.Is(err, store.ErrErased), errors.Is(err, store.ErrWorn):
		return view, problem.Conflict("%v, so the delivery cannot be replayed", err)
	}
	return view, refusalOf(err)
}

type deliveryChange = func(context.Context, webhook.DeliveryKey) error

// judgeAgain runs the current filter on an event whose delivery failed with
// filter_failed, and returns the change to make to that delivery.
func (s *Service) judgeAgain(ctx context.Context, tenant string, d history.Delivery) (deliveryChange, error) {
	sub, subErr := s.Subscriptions.Get(ctx, tenant, d.SubscriptionID)
	event, err := s.History.StoredEvent(ctx, tenant, d.EventID)
	switch {
	case problem.Is(subErr, http.StatusNotFound), err == nil && event.Erased():
		return s.Store.ReplayDelivery, nil // which refuses, and says why
	case err != nil || subErr != nil:
		return nil, cmp.Or(err, subErr)
	}
	switch wanted, err := sub.WantsStored(ctx, event); {
	case wanted:
		return s.Store.ReplayDelivery, nil
	case err == nil || errors.Is(err, expr.ErrMissing):
		return s.Store.Dismiss, nil
	default:
		return nil, problem.Conflict("the filter still fails on this event: %s; mend the filter, then replay", errorText(err))
	}
}

func errDisabled(subscription string) error {
	return problem.Conflict("subscription %s is disabled; resume it, then replay", subscription)
}

// Cancel ends a pending delivery. Canceling it again is no error.
func (s *Service) Cancel(ctx context.Context, tenant, id string) (history.Delivery, error) {
	view, err := s.History.Delivery(ctx, tenant, id) // a token may not see it yet
	if err == nil {
		view, err = s.changeDelivery(ctx, tenant, id, s.Store.Cancel)
	}
	if err == nil && (view.Status == webhook.Succeeded || view.Status == webhook.Failed) {
		err = problem.Conflict("delivery %s has %s already; only a pending one can be canceled", id, view.Status)
	}
	return view, err
}

// changeDelivery returns the delivery as it is after the change, or after the store's refusal of it.
func (s *Service) changeDelivery(ctx context.Context, tenantName, id string, change deliveryChange) (history.Delivery, error) {
	tenant, err := s.Store.Tenant(ctx, tenantName)
	if err != nil {
		return history.Delivery{}, err
	}
	key, ok := webhook.ParseDeliveryID(tenant.ID, id)
	if ok {
		err = change(ctx, key)
	}
	if !ok || errors.Is(err, store.ErrNotFound) {
		return history.Delivery{}, history.ErrNoDelivery(tenantName, id)
	}
	defer s.Queue.Changed(key.SubscriptionKey)
	view, viewErr := s.History.Delivery(ctx, tenantName, id)
	return view, errors.Join(viewErr, err)
}

// EraseEvent removes an event's data and cancels its pending deliveries. Its id stays taken.
func (s *Service) EraseEvent(ctx context.Context, tenant, id string) error {
	event, err := s.History.StoredEvent(ctx, tenant, id)
	if err != nil {
		return err
	}
	canceled, err := s.Store.EraseEvent(ctx, event.EventKey)
	for _, key := range canceled {
		s.Queue.Changed(key) // the next delivery with its ordering key can go
	}
	return unlessGone(err)
}

// EraseTenant ends a tenant's subscriptions and hides its events at once. They are removed in the background.
func (s *Service) EraseTenant(ctx context.Context, name string) error {
	tenant, err := s.Store.Tenant(ctx, name)
	if err != nil {
		return err
	}
	return unlessGone(s.Store.EraseTenant(ctx, tenant.ID))
}

// unlessGone drops the error that says that the thing to change has been removed meanwhile.
func unlessGone(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

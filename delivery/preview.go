package delivery

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/expr"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

// Trial is an event to preview, with the settings to try in place of the subscription's own.
type Trial struct {
	EventID string         `json:"event_id"` // or else Type and Data
	Type    string         `json:"type"`
	Data    jsontext.Value `json:"data"`
	Tags    []string       `json:"tags"`

	Filter    input.Optional[string]             `json:"filter"`
	Transform input.Optional[string]             `json:"transform"`
	Body      input.Optional[subscriptions.Body] `json:"body"`
}

// Preview is what a subscription would get for an event.
type Preview struct {
	Matches bool `json:"matches"`
	history.Request
}

// Preview shapes and signs an event for a subscription, and sends nothing.
func (s *Service) Preview(ctx context.Context, tenant, id string, trial Trial) (view Preview, err error) {
	sub, err := s.Subscriptions.Get(ctx, tenant, id)
	if err != nil {
		return view, err
	}
	m, matches, err := s.try(ctx, sub, trial)
	if err != nil {
		return view, err
	}
	request, err := s.shown(ctx, sub, m)
	if err != nil {
		return view, err
	}
	return Preview{matches, *request}, nil
}

// PreviewBody is Preview for a subscription that need not exist yet, and so has no headers.
func (s *Service) PreviewBody(ctx context.Context, tenant string, trial Trial) (body []byte, matches bool, err error) {
	m, matches, err := s.try(ctx, &subscriptions.Subscription{Tenant: tenant}, trial)
	if err != nil {
		return nil, false, err
	}
	return m.Body, matches, nil
}

func (s *Service) try(ctx context.Context, saved *subscriptions.Subscription, trial Trial) (m *message, matches bool, err error) {
	event, eventErr := s.eventOf(ctx, saved.Tenant, trial)
	sub, err := saved.With(subscriptions.Change{Filter: trial.Filter, Transform: trial.Transform, Body: trial.Body})
	if err := cmp.Or(eventErr, err); err != nil {
		return nil, false, err
	}
	if matches, err = sub.WantsStored(ctx, event); err != nil && !errors.Is(err, expr.ErrMissing) {
		return nil, false, problem.Invalid("filter: fails on this event: %s", errorText(err))
	}
	m, err = messageFor(ctx, sub, event)
	return m, matches, err
}

func (s *Service) eventOf(ctx context.Context, tenant string, trial Trial) (*webhook.Event, error) {
	draft := &Draft{Type: trial.Type, Data: trial.Data, Tags: trial.Tags}
	switch isGiven := trial.Type != "" || trial.Data != nil; {
	case isGiven == (trial.EventID != ""):
		return nil, problem.Invalid("event_id: give either that, or type and data")
	case isGiven:
		return s.unstored(tenant, draft), s.check(draft)
	}
	event, err := s.History.StoredEvent(ctx, tenant, trial.EventID)
	if err == nil && event.Erased() {
		err = problem.Conflict("event_id: %s has been erased; choose another event", trial.EventID)
	}
	return event, err
}

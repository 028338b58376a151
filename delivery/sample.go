package delivery

import (
	"cmp"
	"context"
	"strings"

	"github.com/oklog/ulid/v2"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/delivery/schedule"
	"github.com/pombo/pombo/internal/audit"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

const (
	sampleType = "pombo.test"
	sampleData = `{"message":"This is a test event."}`
)

// Test sends a sample event to a subscription now, once, whatever its status,
// and stores no event. A success ends a run of failures. With no eventType it takes
// the catalogue's first example that the subscription wants.
func (s *Service) Test(ctx context.Context, tenant, id, eventType string) (view history.Attempt, err error) {
	sub, err := s.Subscriptions.Get(ctx, tenant, id)
	if err := cmp.Or(input.EventType.Check("type", cmp.Or(eventType, sampleType)), err); err != nil {
		return view, err
	}
	draft, err := s.sampleFor(ctx, sub, eventType)
	if err != nil {
		return view, err
	}
	event := s.unstored(tenant, draft)
	event.Test = true
	m, err := messageFor(ctx, sub, event)
	if err == nil {
		err = audit.Write(ctx, s.Store.DB(), audit.Action{Name: "subscription.tested", Tenant: tenant, Subject: id})
	}
	if err != nil {
		return view, err
	}
	reply, err := s.send(ctx, sub, m)
	if err != nil {
		return view, problem.Unavailable("sending to endpoints", err)
	}
	attempts := attemptsOf(reply, sub, 1)
	view = history.AttemptOf(1, attempts[len(attempts)-1], &sub.Format)
	if view.Request, err = s.shown(ctx, sub, m); err == nil && sub.IsSuccess(reply.Status) && sub.Health.LatestFailed() {
		defer s.Queue.Changed(sub.SubscriptionKey)
		err = unlessGone(s.Store.EndFailures(ctx, &sub.Subscription))
	}
	return view, err
}

func (s *Service) sampleFor(ctx context.Context, sub *subscriptions.Subscription, eventType string) (*Draft, error) {
	types, err := s.Catalog.All(ctx)
	for _, t := range types {
		if t.Example != nil && (t.Name == eventType || eventType == "" && sub.WantsType(t.Name)) {
			return &Draft{Type: t.Name, Data: t.Example}, nil
		}
	}
	return &Draft{Type: cmp.Or(eventType, sampleType), Data: []byte(sampleData)}, err
}

func (s *Service) unstored(tenant string, draft *Draft) *webhook.Event {
	event := draft.event(tenant)
	event.CallerID, event.Position = "test_"+ulid.Make().String(), s.Store.Now()
	return event
}

// messageFor shapes an event that has no delivery, so a transform's failure goes to the caller.
func messageFor(ctx context.Context, sub *subscriptions.Subscription, event *webhook.Event) (*message, error) {
	m, unshaped, err := messageOf(ctx, sub, []schedule.Parcel{{Delivery: &webhook.Delivery{}, Event: event}})
	if len(unshaped) > 0 {
		err = problem.Invalid("transform: fails on this event: %s", unshaped[0].Error)
	}
	return m, err
}

// shown returns a message's request as callers may see it, without the values of credentials.
func (s *Service) shown(ctx context.Context, sub *subscriptions.Subscription, m *message) (*history.Request, error) {
	credentials, schemes, err := s.signerOf(ctx, sub)
	if err != nil {
		return nil, err
	}
	view := &history.Request{Headers: map[string]string{}, Body: string(m.Body)}
	for name, values := range s.requestOf(sub, m, credentials, schemes).Header {
		view.Headers[name] = strings.Join(values, ", ")
	}
	const hidden = "(hidden)"
	for name := range credentials.Headers {
		view.Headers[name] = hidden
	}
	if credentials.Auth != nil {
		view.Headers["Authorization"] = hidden
	}
	return view, nil
}

package delivery

import (
	"cmp"
	"context"

	"github.com/oklog/ulid/v2"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/input"
)

const (
	sampleType = "pombo.test"
	sampleData = `{"message":"This is a test event."}`
)

// Test sends a sample event to a subscription now, once, whatever its status,
// and stores no event. A 2xx ends a run of failures. With no eventType it takes
// the catalogue's first example that the subscription wants.
func (s *Service) Test(ctx context.Context, tenant, id, eventType string) (history.Attempt, error) {
	if err := input.EventType.Check("type", cmp.Or(eventType, sampleType)); err != nil {
		return history.Attempt{}, err
	}
	sub, err := s.Subscriptions.Get(ctx, tenant, id)
	if err != nil {
		return history.Attempt{}, err
	}
	types, err := s.Catalog.All(ctx)
	if err != nil {
		return history.Attempt{}, err
	}
	draft := Draft{ID: new("test_" + ulid.Make().String()), Type: cmp.Or(eventType, sampleType), Data: []byte(sampleData)}
	for _, t := range types {
		if t.Example != nil && (t.Name == eventType || eventType == "" && sub.WantsType(t.Name)) {
			draft.Type, draft.Data = t.Name, t.Example
			break
		}
	}

	event := draft.event(tenant)
	event.Position = s.Store.Now()
	request, err := s.request(sub, event, 1)
	if err != nil {
		return history.Attempt{}, err
	}
	request.KeepBody = true
	_, attempt := s.post(ctx, request)
	if attempt.StatusCode/100 == 2 && sub.Health.LatestFailed() {
		defer s.Queue.Changed(sub.SubscriptionKey)
		err = unlessGone(s.Store.EndFailures(ctx, &sub.Subscription))
	}
	return history.AttemptOf(1, attempt), err
}

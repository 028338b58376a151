package store_test

import (
	"testing"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/internal/webhook"
)

// A scene is a store with one tenant, and the lease of its one partition.
type scene struct {
	*store.Store
	t     *testing.T
	lease store.Lease
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *scene) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// onBothDatabases runs a test on each database, and audits the store afterwards.
func onBothDatabases(t *testing.T, test func(*scene)) {
	t.Parallel()
	testservers.OnBothDatabases(t, func(t *testing.T, location string) {
		db := must(sqldb.Open(t.Context(), location))
		defer db.Close()
		s := &scene{Store: must(store.Open(t.Context(), db, store.Config{})), t: t}
		defer s.Close()
		must(s.Join(t.Context(), store.Node{ID: "first", Delivers: true}, 1))
		s.lease = s.acquire()
		s.check(s.CreateTenant(t.Context(), "acme"))
		test(s)
		s.audit()
	})
}

func (s *scene) audit() {
	s.t.Helper()
	if breaches := must(s.Breaches(s.t.Context())); len(breaches) > 0 {
		s.t.Fatalf("the audit found %+v", breaches)
	}
}

func (s *scene) acquire() store.Lease {
	s.t.Helper()
	lease, acquired, err := s.Acquire(s.t.Context(), store.Partition{Of: 1})
	if !acquired {
		s.t.Fatalf("the partition was not acquired: %v", err)
	}
	return lease
}

func (s *scene) tenant() *webhook.Tenant { return must(s.Tenant(s.t.Context(), "acme")) }

// save sets the status of the subscription with a number, or creates one for zero.
func (s *scene) save(number int, status webhook.SubscriptionStatus) error {
	tenant := s.tenant()
	return s.SaveSubscription(s.t.Context(), store.SubscriptionChange{
		TenantID: tenant.ID, Number: number, TenantVersion: tenant.Version,
		ID: "sub", Status: status, Document: "{}",
	})
}

func (s *scene) publication(id, orderingKey string, numbers ...int) *store.Publication {
	tenant, event := s.tenant(), &webhook.Event{CallerID: id, Type: "note", OrderingKey: orderingKey}
	event.SetData([]byte(`{"amount":1}`))
	return &store.Publication{TenantID: tenant.ID, Version: tenant.Version, Events: []*webhook.Event{event}, Matches: [][]int{numbers}}
}

// publish returns the untried delivery of a new event to a new subscription.
func (s *scene) publish() webhook.Delivery {
	s.check(s.save(0, webhook.Active))
	number := s.tenant().LastSubscription
	p := s.publication("", "", number)
	s.check(s.Accept(p))
	return webhook.NewDelivery(p.Events[0], number)
}

func (s *scene) delivery(key webhook.DeliveryKey) webhook.Delivery {
	return s.deliveriesOf(key)[0]
}

func (s *scene) deliveriesOf(keys ...webhook.DeliveryKey) []webhook.Delivery {
	found, _, err := s.Deliveries(s.t.Context(), keys)
	return must(found, err)
}

func resultOf(d webhook.Delivery, status webhook.Status) *store.Progress {
	attempt := webhook.Attempt{StartedAt: d.Position.UTC(), StatusCode: 200, ResponseBody: "thanks"}
	return &store.Progress{Results: []*webhook.Result{{Delivery: d, Attempts: []webhook.Attempt{attempt}, Status: status, RetryAt: d.Position + 1, CatchUp: true}}}
}

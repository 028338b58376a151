package store_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

// A walk makes random changes of every kind to a store.
type walk struct {
	*scene
	random *rand.Rand
}

func oneOf[T any](w walk, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func (w walk) subscriptions() []webhook.Subscription {
	_, all, err := w.TenantState(w.t.Context(), "acme")
	return must(all, err)
}

func (w walk) deliveries() []webhook.Delivery {
	q := store.DeliveryQuery{Statuses: webhook.Statuses, Before: webhook.DeliveryKey{Position: webhook.Never}, Limit: 1000}
	for _, sub := range w.subscriptions() {
		q.Subscriptions = append(q.Subscriptions, sub.SubscriptionKey)
	}
	return w.deliveriesOf(must(w.DeliveryKeys(w.t.Context(), q))...)
}

func (w walk) publishToSome() {
	var numbers []int
	for _, sub := range w.subscriptions() {
		if !sub.Status.Closed() && w.random.IntN(4) > 0 {
			numbers = append(numbers, sub.Number)
		}
	}
	w.check(w.Accept(w.publication("", oneOf(w, "", "a"), numbers...)))
}

func (w walk) replayRange(key webhook.SubscriptionKey) {
	replay := &webhook.Replay{SubscriptionKey: key, ID: w.Now().String(), Status: webhook.ReplayRunning}
	replay.IncludeSucceeded = oneOf(w, true, false)
	events := must(w.Events(w.t.Context(), w.tenant(), store.EventQuery{To: webhook.Never, Limit: 10}))
	w.check(w.StartReplay(w.t.Context(), replay, nil))
	w.check(w.AdvanceReplay(w.t.Context(), replay, store.ReplayStep{Wanted: events, Last: true}))
}

// block blocks a delivery behind any earlier one of its key, finished or not.
func (w walk) block(d webhook.Delivery, all []webhook.Delivery) {
	if i := slices.IndexFunc(all, func(e webhook.Delivery) bool {
		return e.SubscriptionKey == d.SubscriptionKey && e.KeyHash == d.KeyHash && e.Position < d.Position
	}); i >= 0 && d.Status == webhook.Pending {
		block := store.Block{DeliveryKey: d.DeliveryKey, Stage: d.Stage, Due: d.Due, Behind: all[i].Position}
		must(w.Record(w.t.Context(), w.lease, &store.Progress{Blocks: []store.Block{block}}))
	}
}

func (w walk) step() {
	ctx, all := w.t.Context(), w.deliveries()
	if len(all) < 10 {
		w.check(w.save(0, webhook.Active))
		w.publishToSome()
		return
	}
	switch d, chance := oneOf(w, all...), w.random.IntN(40); {
	case chance < 8:
		w.publishToSome()
	case chance < 18 && d.Status == webhook.Pending:
		must(w.Record(ctx, w.lease, resultOf(d, oneOf(w, webhook.Pending, webhook.Succeeded, webhook.Failed))))
	case chance < 19:
		report := store.Report{Health: webhook.Health{HealthySince: w.Now()}}
		must(w.Record(ctx, w.lease, &store.Progress{Reports: map[webhook.SubscriptionKey]store.Report{d.SubscriptionKey: report}}))
	case chance < 28:
		w.block(d, all)
	case chance < 30:
		w.check(w.Cancel(ctx, d.DeliveryKey))
	case chance < 33:
		_ = w.ReplayDelivery(ctx, d.DeliveryKey) // a refusal must leave the store sound too
	case chance < 35:
		w.replayRange(d.SubscriptionKey)
	case chance < 36:
		must(w.EraseEvent(ctx, d.Event()))
	case chance < 38:
		must(w.Expire(ctx, webhook.EventKey{}, w.Now()))
	default:
		w.check(w.save(d.Number, oneOf(w, webhook.Active, webhook.Active, webhook.Paused, webhook.Disabled)))
	}
}

func TestAnyChangesKeepTheInvariantAndCanAllBeCleanedUp(t *testing.T) {
	onBothDatabases(t, func(s *scene) {
		w, ctx := walk{s, rand.New(rand.NewPCG(1, 2))}, s.t.Context()
		for step := range 300 {
			if w.step(); step%10 == 0 {
				s.audit()
			}
		}

		for _, sub := range w.subscriptions() {
			s.check(s.save(sub.Number, webhook.Deleted))
		}
		s.audit()
		must(s.Expire(ctx, webhook.EventKey{}, webhook.Never))
		if tenant := s.tenant(); tenant.Backlog != 0 || tenant.Stored != 0 || tenant.Accepted < 30 || len(w.deliveries()) > 0 {
			s.t.Fatalf("after all has expired the tenant is %+v, with %d deliveries", tenant, len(w.deliveries()))
		}
	})
}

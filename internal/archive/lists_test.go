package archive

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/store"
)

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomRecord(random *rand.Rand) *store.Record {
	r := record(oneOf(random, "acme", "zeta"), random.IntN(400), "1")
	r.Event.Type, r.Deliveries = oneOf(random, "a", "b"), nil
	r.Finished += store.Millis(random.IntN(3))
	if random.IntN(4) == 0 {
		r.Event.DeliverAt = start + store.Position(random.IntN(10))*50_000
	}
	for lane := 1; lane <= 3; lane += 1 + random.IntN(2) {
		r.Deliveries = append(r.Deliveries, store.Delivery{Lane: lane, Subscription: fmt.Sprint("sub", lane%2), Status: oneOf(random, store.Statuses...)})
	}
	return r
}

// A model is one tenant's records.
type model map[store.Position]*store.Record

func firstOf[T any](items []T, limit int, order func(a, b T) int) []T {
	slices.SortFunc(items, order)
	return items[:min(len(items), limit)]
}

func (m model) events(q store.EventQuery) (positions []store.Position) {
	for position, r := range m {
		if position >= q.From && position <= q.To && (q.Type == "" || q.Type == r.Event.Type) {
			positions = append(positions, position)
		}
	}
	return firstOf(positions, q.Limit, q.Order)
}

func (m model) deliveries(q store.DeliveryQuery) (keys []store.DeliveryKey) {
	for position, r := range m {
		for _, d := range r.Deliveries {
			key := store.DeliveryKey{Position: position, Lane: d.Lane}
			if d.Status != store.StatusPending && position >= q.From && key.Compare(q.Before) < 0 &&
				(q.Status == "" || q.Status == d.Status) && (q.Subscription == "" || q.Subscription == d.Subscription) {
				keys = append(keys, key)
			}
		}
	}
	return firstOf(keys, q.Limit, func(a, b store.DeliveryKey) int { return b.Compare(a) })
}

func (m model) scheduled(after store.Place, until store.Position, limit int) (places []store.Place) {
	for _, r := range m {
		if place := r.Event.Place(); r.Event.DeliverAt != 0 && place.Compare(after) > 0 && place.Turn <= until {
			places = append(places, place)
		}
	}
	return firstOf(places, limit, store.Place.Compare)
}

func testAgainstModel(t *testing.T, location string) {
	a, acme, random := open(t, location), model{}, rand.New(rand.NewPCG(7, 7))
	for range 5 {
		var records []*store.Record
		seen := map[store.Position]bool{}
		for range 300 {
			r := randomRecord(random)
			if position := r.Event.Position; !seen[position] {
				records, seen[position] = append(records, r), true
				if r.Event.Tenant == "acme" && (acme[position] == nil || acme[position].Finished <= r.Finished) {
					acme[position] = r
				}
			}
		}
		put(t, a, records...)
	}

	for range 200 {
		from, limit := start+store.Position(random.IntN(400))*1000, 1+random.IntN(60)
		to := from + store.Position(random.IntN(200))*1000
		events := store.EventQuery{Tenant: "acme", Type: oneOf(random, "", "a"), From: from, To: to, OldestFirst: oneOf(random, true, false), Limit: limit}
		equal(t, fmt.Sprint(events), must(a.Events(t.Context(), events)), acme.events(events))
		deliveries := store.DeliveryQuery{
			Tenant: "acme", Status: oneOf(random, append(store.Statuses, "")...), Subscription: oneOf(random, "", "sub0", "sub1"),
			From: from, Before: store.DeliveryKey{Position: to, Lane: random.IntN(5)}, Limit: limit,
		}
		equal(t, fmt.Sprint(deliveries), must(a.Deliveries(t.Context(), deliveries)), acme.deliveries(deliveries))
		after := store.Place{Turn: from - (from-start)%50_000, Position: from - 100_000}
		equal(t, "scheduled", must(a.Scheduled(t.Context(), "acme", after, to, limit)), acme.scheduled(after, to, limit))
	}
}

func testIndexes(t *testing.T, location string) {
	a := open(t, location)
	put(t, a, interleaved(0, 2000)...)
	const tenant = "tenant-1"
	last, some := store.LastDelivery(store.LastPosition), []store.Position{start, start + 1}
	for _, c := range []struct {
		query query
		index string
	}{
		{eventsQuery(store.EventQuery{Tenant: tenant, To: last.Position, Limit: 5}), "by_position"},
		{eventsQuery(store.EventQuery{Tenant: tenant, Type: "rare", To: last.Position, Limit: 5}), "by_type"},
		{deliveriesQuery(store.DeliveryQuery{Tenant: tenant, Status: store.StatusFailed, Before: last, Limit: 5}), "KEY"},
		{deliveriesQuery(store.DeliveryQuery{Tenant: tenant, Subscription: "rare", Before: last, Limit: 5}), "by_subscription"},
		{scheduledQuery(tenant, store.Place{}, last.Position, 5), "by_turn"},
		{a.onRows("SELECT position", eventsNamed(tenant, []string{"a", "b"})), "by_id"},
		{a.onRows("SELECT data", eventsAt(tenant, some)), "by_position"},
		{expiringQuery(start, 5), "by_age"},
		{a.onRows("DELETE", deliveriesAt(tenant, 0, some)), "KEY"},
	} {
		if plan := explain(t, a, c.query); !strings.Contains(strings.ToUpper(plan), strings.ToUpper(c.index)) {
			t.Errorf("%s\ndoes not use %s:\n%s", c.query.text, c.index, plan)
		}
	}
}

func explain(t *testing.T, a *Archive, q query) string {
	var lines []string
	prefix, fields := "EXPLAIN ", func(line *string) []any { return []any{line} }
	if a.tableIsIndex != "" {
		prefix, fields = "EXPLAIN QUERY PLAN ", func(line *string) []any { return []any{new(sql.RawBytes), new(sql.RawBytes), new(sql.RawBytes), line} }
	}
	if err := a.read(t.Context(), query{prefix + q.text, q.values}, collect(&lines, fields)); err != nil {
		t.Fatal(err)
	}
	return strings.Join(lines, "\n")
}

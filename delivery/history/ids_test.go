package history_test

import (
	"errors"
	"testing"

	"github.com/pombo/pombo/internal/store"
)

func TestOnlyIDsUpToTheGreatestArchivedMayBeThere(t *testing.T) {
	s := newScene(t)
	for _, id := range []string{"order-10", "Order-9", "order"} {
		s.publish(id)
	}
	check(t, s.move())
	tenant := must(s.store.Tenant(t.Context(), "acme"))
	for id, want := range map[string]bool{"order-10": true, "order-1": true, "Z": true, "order-100": false, "order-2": false, "p": false} {
		if got := tenant.MayHaveArchived(id); got != want {
			t.Errorf("%s: got %t", id, got)
		}
	}
}

func TestAnIDThatWasArchivedUnseenByANodeIsTaken(t *testing.T) {
	s, ctx := newScene(t), t.Context()
	check(t, s.move())
	seen := must(s.store.Tenant(ctx, "acme"))
	s.publish("order-2")
	check(t, s.move())

	for id, want := range map[string]error{"order-2": store.ErrTaken, "order-3": nil} {
		event := &store.Event{Tenant: "acme", CallerID: id, Type: "order.created"}
		event.SetData([]byte("1"))
		longAfterTheMove := store.LastPosition
		pub := &store.Publication{Tenant: "acme", Version: seen.Version, Read: longAfterTheMove, GreatestID: seen.GreatestID, Events: []*store.Event{event}}
		if err := s.store.Accept(ctx, pub); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", id, err, want)
		}
	}
}

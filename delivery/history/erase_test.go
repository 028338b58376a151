package history_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/store"
)

func TestAnAttemptInFlightAtAnErasureLeavesNoResponse(t *testing.T) {
	s, ctx := newScene(t), t.Context()
	event := s.publish("order-2", lane.Number)
	claim := s.claim()

	check(t, s.EraseEvent(ctx, "acme", "order-2"))
	attempt := &store.Attempt{StartedAt: time.Now(), StatusCode: http.StatusFound, Location: "/private", ResponseBody: "cannot take private"}
	s.settle(store.Result{Claim: claim, Outcome: store.Again, Attempt: attempt})

	if stored := must(s.redis.HGet(ctx, "pombo:{pombo-0}:acme/1/journals", event.Position.String()).Result()); strings.Contains(stored, "private") {
		t.Errorf("Redis holds %q", stored)
	}
	delivery := must(s.Record(ctx, "acme", "order-2", store.Whole)).Deliveries[0]
	if attempts := must(delivery.Journal()).Attempts; delivery.Status != store.StatusCanceled || len(attempts) != 1 || attempts[0].StatusCode != http.StatusFound {
		t.Errorf("the delivery is %s after %+v, want it canceled after its attempt", delivery.Status, attempts)
	}
}

func TestAnErasureLeavesNoFilterErrorThatMayQuoteTheEvent(t *testing.T) {
	s, ctx := newScene(t), t.Context()
	check(t, s.store.AddFilterErrors(ctx, "acme", map[int]store.FilterErrors{lane.Number: {Count: 2, Last: `invalid timestamp "private"`}}))
	check(t, s.EraseEvent(ctx, "acme", "order-1"))
	if got := must(s.store.FilterErrors(ctx, "acme", []int{lane.Number}))[0]; got != (store.FilterErrors{Count: 2}) {
		t.Errorf("got %+v, want only the count", got)
	}
}

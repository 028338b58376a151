package history_test

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
)

func jobOf(tenant string, number int) *store.Job {
	return &store.Job{Tenant: tenant, ID: "rpl_" + strconv.Itoa(number), Status: store.JobRunning, Lane: lane.Number}
}

func TestATenantKeepsOnlySoManyReplays(t *testing.T) {
	s, ctx := newScene(t), t.Context()
	for number := range store.MostJobs {
		check(t, s.store.StartReplay(ctx, jobOf("acme", number), 0, false))
	}
	oneMore := jobOf("acme", store.MostJobs)
	if err := s.store.StartReplay(ctx, oneMore, 0, false); !problem.Is(err, http.StatusTooManyRequests) {
		t.Fatalf("got %v, want a 429", err)
	}
	check(t, s.store.StartReplay(ctx, jobOf("globex", 0), 0, false))

	check(t, s.store.AdvanceReplay(ctx, jobOf("acme", 7), store.ReplayStep{Last: true}, time.Hour))
	check(t, s.store.AdvanceReplay(ctx, jobOf("acme", 3), store.ReplayStep{Last: true}, 2*time.Hour))
	check(t, s.store.StartReplay(ctx, oneMore, 0, false))
	for number := range store.MostJobs + 1 {
		if kept := must(s.store.Job(ctx, "acme", jobOf("acme", number).ID)) != nil; kept != (number != 7) {
			t.Errorf("replay %d is kept: %t", number, kept)
		}
	}
}

func TestADeliveryIsNotReplayedWithoutEnd(t *testing.T) {
	s, ctx := newScene(t), t.Context()
	attempt := &store.Attempt{StartedAt: time.Now(), StatusCode: 400, ResponseBody: strings.Repeat("x", 256<<10)}
	for range 4 {
		check(t, s.store.ReplayDelivery(ctx, s.event, lane.Number))
		s.settle(store.Result{Claim: s.claim(), Outcome: store.Failed, Attempt: attempt})
	}
	if err := s.store.ReplayDelivery(ctx, s.event, lane.Number); !errors.Is(err, store.ErrWorn) {
		t.Fatalf("got %v, want %v", err, store.ErrWorn)
	}
	s.expect(store.StatusFailed, 5, 1, 0)
}

func TestTenantsShareTheJobRunnerEvenly(t *testing.T) {
	s, ctx := newScene(t), t.Context()
	for number := range 50 {
		check(t, s.store.StartReplay(ctx, jobOf("acme", number), 0, false))
	}
	check(t, s.store.StartReplay(ctx, jobOf("globex", 0), 0, false))
	jobs := must(s.store.PartitionOf("acme").LeaseJobs(ctx, time.Minute))
	if len(jobs) != 2 || jobs[0].Tenant == jobs[1].Tenant {
		t.Errorf("got %d jobs, want one of each tenant", len(jobs))
	}
}

func TestALaneRaisesOnlySoManyNoticesOfAType(t *testing.T) {
	s, ctx := newScene(t), t.Context()
	resumeAndFail := func(result store.Result) {
		tenant := must(s.store.TenantWithLanes(ctx, "acme"))
		resume := store.LaneChange{Lane: lane, Version: tenant.Version, Document: []byte("{}"), Limits: tenant.Lane(lane.Number).Limits, Status: store.Active, Reset: true}
		check(t, errors.Join(s.store.SaveLane(ctx, resume), s.store.ReplayDelivery(ctx, s.event, lane.Number)))
		result.Claim, result.Outcome, result.Attempt = s.claim(), store.Failed, &store.Attempt{StartedAt: time.Now()}
		s.settle(result)
	}
	for range 130 {
		resumeAndFail(store.Result{Trip: true})
	}
	resumeAndFail(store.Result{Gone: true})

	counts := map[string]int{}
	for _, notice := range must(s.store.PartitionOf("acme").Notices(ctx, 1000)) {
		counts[notice.Type]++
	}
	if want := map[string]int{"pombo.breaker.opened": 120, "pombo.breaker.closed": 120, "pombo.subscription.disabled": 1}; !maps.Equal(counts, want) {
		t.Errorf("got %v, want %v", counts, want)
	}
}

func TestLongJournalsAreReadInSeveralSteps(t *testing.T) {
	s, ctx := newScene(t), t.Context()
	for number := range 6 {
		s.publish("long-"+strconv.Itoa(number), lane.Number)
		attempt := &store.Attempt{StartedAt: time.Now(), StatusCode: 400 + number, ResponseBody: strings.Repeat("x", 300<<10)}
		s.settle(store.Result{Claim: s.claim(), Outcome: store.Failed, Attempt: attempt})
	}
	var codes []int
	for _, d := range must(s.Deliveries(ctx, "acme", history.DeliveryFilter{})).Data {
		codes = append(codes, d.LastStatusCode)
	}
	if want := []int{405, 404, 403, 402, 401, 400, 0}; !slices.Equal(codes, want) {
		t.Errorf("got %v, want %v", codes, want)
	}

	bare := must(s.store.Load(ctx, "acme", []store.Position{s.event.Position}, store.Parts{Deliveries: true, NoJournals: true}))[0].Delivery(lane.Number)
	if attempts := must(bare.Journal()).Attempts; bare.Status != store.StatusFailed || len(attempts) > 0 {
		t.Errorf("without its journal the delivery is %s after %d attempts", bare.Status, len(attempts))
	}
}

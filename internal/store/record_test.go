package store_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

func (s *scene) want(key webhook.DeliveryKey, want string) {
	s.t.Helper()
	d := s.delivery(key)
	if got := strings.TrimSpace(fmt.Sprintf("%s after %d %s%s", d.Status, d.AttemptCount, d.Stage, d.Reason)); got != want {
		s.t.Fatalf("the delivery is %q, want %q", got, want)
	}
}

func TestAResultThatIsCommittedTwiceCountsOnce(t *testing.T) {
	onBothDatabases(t, func(s *scene) {
		d := s.publish()
		for range 2 {
			must(s.Record(s.t.Context(), s.lease, resultOf(d, webhook.Pending)))
			s.want(d.DeliveryKey, "pending after 1 retrying")
		}
	})
}

func TestAChangeDuringAnAttemptStands(t *testing.T) {
	onBothDatabases(t, func(s *scene) {
		ctx := s.t.Context()
		cancel := func(d webhook.Delivery) error { return s.Cancel(ctx, d.DeliveryKey) }
		replay := func(d webhook.Delivery) error { return s.ReplayDelivery(ctx, d.DeliveryKey) }
		erase := func(d webhook.Delivery) error { _, err := s.EraseEvent(ctx, d.Event()); return err }
		for _, c := range []struct {
			change   func(webhook.Delivery) error
			result   webhook.Status
			want     string
			response string
		}{
			{cancel, webhook.Pending, "canceled after 1 canceled", "thanks"},
			{cancel, webhook.Succeeded, "succeeded after 1", "thanks"},
			{replay, webhook.Succeeded, "pending after 1 retrying", "thanks"},
			{erase, webhook.Failed, "canceled after 1 event_erased", ""},
		} {
			d := s.publish()
			s.check(c.change(d))
			recorded := must(s.Record(ctx, s.lease, resultOf(d, c.result))).Deliveries
			if s.want(d.DeliveryKey, c.want); must(recorded[0].Attempts.All())[0].ResponseBody != c.response {
				s.t.Errorf("%s: got the attempts %q", c.want, recorded[0].Attempts)
			}
		}
	})
}

func TestACommitReadsTheDeliveriesThatComeNext(t *testing.T) {
	onBothDatabases(t, func(s *scene) {
		sent, canceled, waiting := s.publish(), s.publish(), s.publish()
		s.check(s.Cancel(s.t.Context(), canceled.DeliveryKey))
		progress := resultOf(sent, webhook.Pending)
		progress.Next = []webhook.DeliveryKey{sent.DeliveryKey, canceled.DeliveryKey, waiting.DeliveryKey}
		next := must(s.Record(s.t.Context(), s.lease, progress)).Next
		if next[0].Stage != webhook.Retrying || next[1].Stage != "" || next[2].Stage != webhook.Untried {
			s.t.Errorf("got %+v", next)
		}
		if after := must(s.Current(s.t.Context(), progress.Next)); !reflect.DeepEqual(next, after) {
			s.t.Errorf("the commit read %+v, and a read after it gives %+v", next, after)
		}
	})
}

func flightOf(d webhook.Delivery) *store.Progress {
	return &store.Progress{Flights: []store.Flight{{DeliveryKey: d.DeliveryKey, Deadline: webhook.Never}}}
}

func TestAfterAHandOverOnlyListedFlightsCount(t *testing.T) {
	onBothDatabases(t, func(s *scene) {
		ctx, listed, unlisted := s.t.Context(), s.publish(), s.publish()
		must(s.Record(ctx, s.lease, flightOf(listed)))
		if _, acquired, err := s.Acquire(ctx, s.lease.Partition); acquired || err != nil {
			s.t.Fatalf("a lease that is held was taken, or failed with %v", err)
		}
		s.check(s.Release(ctx, s.lease))
		next := s.acquire()
		if inherited := must(s.InheritedFlights(ctx, next)); len(inherited) != 1 {
			s.t.Fatalf("the next owner inherits %v, want the listed flight", inherited)
		}

		for _, d := range []webhook.Delivery{listed, unlisted} {
			progress := resultOf(d, webhook.Succeeded)
			progress.Landed = []webhook.DeliveryKey{d.DeliveryKey}
			must(s.Record(ctx, s.lease, progress))
		}
		s.want(listed.DeliveryKey, "succeeded after 1")
		s.want(unlisted.DeliveryKey, "pending after 0 untried")
		if inherited := must(s.InheritedFlights(ctx, next)); len(inherited) != 0 {
			s.t.Fatalf("the next owner still waits for %v", inherited)
		}
	})
}

func TestAnOwnerWhoseLeaseRanOutRecordsNothing(t *testing.T) {
	onBothDatabases(t, func(s *scene) {
		ctx, d := s.t.Context(), s.publish()
		must(s.Record(ctx, s.lease, flightOf(d)))
		s.check(s.DB().Write(ctx, func(tx *sqldb.Tx) error {
			tx.Exec("UPDATE pombo_leases SET expires = 1")
			return nil
		}))
		s.acquire()

		progress := resultOf(d, webhook.Succeeded)
		progress.Reports = map[webhook.SubscriptionKey]store.Report{d.SubscriptionKey: {Disable: webhook.DisabledGone}}
		must(s.Record(ctx, s.lease, progress))
		s.want(d.DeliveryKey, "pending after 0 untried")
		if beat := must(s.Heartbeat(ctx, store.Node{ID: "first"}, []store.Lease{s.lease})); len(beat.Renewed) > 0 {
			s.t.Fatal("the old lease was renewed")
		}
	})
}

func TestAResultForAnErasedTenantIsDropped(t *testing.T) {
	onBothDatabases(t, func(s *scene) {
		ctx, d := s.t.Context(), s.publish()
		s.check(s.EraseTenant(ctx, d.TenantID))
		for purging := true; purging; purging = must(s.PurgeErased(ctx)) {
			if recorded := must(s.Record(ctx, s.lease, resultOf(d, webhook.Failed))).Deliveries; len(recorded) > 0 {
				s.t.Fatalf("recorded %+v", recorded)
			}
		}
	})
}

func TestWhatAcceptRefuses(t *testing.T) {
	onBothDatabases(t, func(s *scene) {
		stale := s.publication("", "")
		s.check(s.save(0, webhook.Active))
		s.check(s.Accept(s.publication("e1", "", 1)))
		if err := s.Accept(stale); !errors.Is(err, store.ErrStale) {
			s.t.Errorf("an old version: got %v", err)
		}
		if err := s.Accept(s.publication("e1", "", 1)); !errors.Is(err, store.ErrIDTaken) {
			s.t.Errorf("an id that is taken: got %v", err)
		}
		erased := s.publication("", "")
		s.check(s.EraseTenant(s.t.Context(), erased.TenantID))
		if err := s.Accept(erased); !errors.Is(err, store.ErrStale) {
			s.t.Errorf("an erased tenant: got %v", err)
		}
	})
}

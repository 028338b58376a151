package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

const (
	groupWeight   = 2 << 20 // keeps one transaction to some milliseconds
	lightWeight   = 256 << 10
	rowWeight     = 1 << 10
	groupPatience = 3 * time.Millisecond // a commit costs as much as a dozen events, so a busy node makes fewer
	longestWait   = 5 * time.Second      // for a group to begin
)

// Publication is the events that one call has for one tenant.
type Publication struct {
	TenantID webhook.TenantID
	Version  int64 // of the tenant, when its subscriptions were matched
	Events   []*webhook.Event
	Matches  [][]int // for each event, the numbers of the subscriptions that want it

	FilterErrors    []FilterError
	FilterErrorEnds webhook.Time // when their text is to be forgotten
}

// An acceptance is the publications of one call, which are stored all or none.
type acceptance struct {
	publications []*Publication
	queued       time.Time
	done         chan error
}

func (a *acceptance) weight() (weight int) {
	for _, p := range a.publications {
		for i, e := range p.Events {
			weight += len(e.Compressed) + (1+len(p.Matches[i]))*rowWeight
		}
	}
	return weight
}

// Accept stores events with their deliveries, and gives them their positions. It
// returns once they are committed. Calls that wait together share a commit.
func (s *Store) Accept(publications ...*Publication) error {
	a := &acceptance{publications, time.Now(), make(chan error, 1)}
	if weight := int64(min(a.weight(), groupWeight)); weight > lightWeight {
		// Heavy calls wait outside the queue, so that a light one never has many of them ahead of it.
		ctx, cancel := context.WithTimeout(context.Background(), longestWait)
		defer cancel()
		if s.heavy.Acquire(ctx, weight) != nil {
			return ErrBusy
		}
		defer s.heavy.Release(weight)
	}
	if !s.acceptances.Offer(a) {
		return ErrBusy
	}
	return <-a.done
}

func (s *Store) acceptGroup(ctx context.Context, group []*acceptance) {
	all, tenants, refusals := make([]*Publication, 0, len(group)), make([]webhook.TenantID, 0, len(group)), make([]error, len(group))
	for _, a := range group {
		for _, p := range a.publications {
			all, tenants = append(all, p), append(tenants, p.TenantID)
		}
	}
	err := s.changeAhead(ctx, tenants, func(c *change) error {
		taken := map[callerID]bool{}
		askTakenIDs(c.Tx, all, taken)
		s.awaitLocks(c)
		var events []*webhook.Event
		var deliveries []webhook.Delivery
		for i, a := range group {
			if refusals[i] = s.refusalOf(c, a, taken); refusals[i] != nil {
				continue
			}
			for _, p := range a.publications {
				events, deliveries = append(events, p.Events...), c.addFilterErrors(p, c.place(p, taken, deliveries))
			}
			s.space.used.Add(int64(a.weight())) // so that a burst cannot overshoot between two measurements
		}
		insertEvents(c.Tx, events)
		insertDeliveries(c.Tx, deliveries)
		return nil
	})
	for i, a := range group {
		a.done <- cmp.Or(err, refusals[i])
	}
}

type callerID struct {
	tenant webhook.TenantID
	id     string
}

// askTakenIDs marks those of the callers' ids that stored events have.
func askTakenIDs(tx *sqldb.Tx, group []*Publication, taken map[callerID]bool) {
	var ids []callerID
	var inputs sqldb.Inputs
	for _, p := range group {
		for _, e := range p.Events {
			if e.CallerID != "" {
				ids = append(ids, callerID{p.TenantID, e.CallerID})
				inputs.Add(p.TenantID, e.CallerID)
			}
		}
	}
	tx.Ask("SELECT 1 FROM pombo_event_log WHERE "+hasCallerID, inputs, func(i int, _ sqldb.Row) { taken[ids[i]] = true })
}

func (s *Store) refusalOf(c *change, a *acceptance, taken map[callerID]bool) (refusal error) {
	if time.Since(a.queued) > longestWait {
		return ErrBusy
	}
	for _, p := range a.publications {
		switch tenant := c.tenants[p.TenantID]; {
		case !c.isLive(p.TenantID) || tenant.Version != p.Version:
			return ErrStale
		case slices.ContainsFunc(p.Events, func(e *webhook.Event) bool { return taken[callerID{p.TenantID, e.CallerID}] }):
			return ErrIDTaken
		default:
			refusal = cmp.Or(refusal, s.CheckRoom(tenant))
		}
	}
	return refusal
}

// place gives a publication's events their positions, counts them, and appends their deliveries.
func (c *change) place(p *Publication, taken map[callerID]bool, deliveries []webhook.Delivery) []webhook.Delivery {
	tenant := c.tenants[p.TenantID]
	for i, e := range p.Events {
		tenant.LastPosition = max(tenant.LastPosition+1, c.now)
		e.TenantID, e.Position, e.Deliveries = tenant.ID, tenant.LastPosition, len(p.Matches[i])
		if e.CallerID != "" {
			taken[callerID{tenant.ID, e.CallerID}] = true
		}
		tenant.Accepted++
		c.usageOf(tenant).Events++
		tenant.Stored += int64(len(e.Compressed) + storedPerEvent + e.Deliveries*storedPerDelivery)
		if e.Deliveries > 0 {
			tenant.Backlog += int64(e.Size + webhook.BacklogPerEvent)
		}
		for _, number := range p.Matches[i] {
			d := webhook.NewDelivery(e, number)
			deliveries = append(deliveries, d)
			c.addPending(d.SubscriptionKey, 1)
			tenant.Backlog += d.Backlog()
		}
	}
	return deliveries
}

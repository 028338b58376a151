package delivery

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/subscriptions"
)

// Limits on a batch.
const (
	MaxBatchEvents     = 1000
	MaxBatchBytes      = 16 << 20
	maxBatchDeliveries = 10_000
)

// Accepted answers a publish.
type Accepted struct {
	ID         string `json:"id"`
	Type       string `json:"type"`
	Timestamp  string `json:"timestamp"`
	Deliveries int    `json:"deliveries"`
	Repeat     bool   `json:"-"` // it had been published before
}

// An entry is one event of a call, on its way to the store.
type entry struct {
	draft *Draft
	event *store.Event
	first *store.Event // the event that it repeats, if any
	index int          // in its batch, or -1
}

// blame names the entry in an error about it.
func (e *entry) blame(err error) error {
	if e.index < 0 || problem.Is(err, http.StatusServiceUnavailable) {
		return err
	}
	return problem.Within(fmt.Sprintf("events[%d].", e.index), err)
}

// Publish stores an event, and returns once it is durable.
func (s *Service) Publish(ctx context.Context, tenant string, draft *Draft) (Accepted, error) {
	entries := []entry{{draft: draft, index: -1}}
	if err := s.publish(ctx, tenant, entries); err != nil {
		return Accepted{}, err
	}
	return entries[0].accepted(), nil
}

// PublishBatch stores all of the events, in order, or none.
func (s *Service) PublishBatch(ctx context.Context, tenant string, drafts Batch) ([]Accepted, error) {
	if len(drafts) == 0 {
		return nil, problem.Invalid("events: is required; give 1 to %d events", MaxBatchEvents)
	}
	entries := make([]entry, len(drafts))
	for i := range drafts {
		entries[i] = entry{draft: &drafts[i], index: i}
	}
	if err := s.publish(ctx, tenant, entries); err != nil {
		return nil, err
	}
	answers := make([]Accepted, len(entries))
	for i := range entries {
		answers[i] = entries[i].accepted()
	}
	return answers, nil
}

func (e *entry) accepted() Accepted {
	event := e.event
	if e.first != nil {
		event = e.first
	}
	return Accepted{event.ID(), event.Type, event.Timestamp(), len(event.Lanes), e.first != nil}
}

func (s *Service) publish(ctx context.Context, tenant string, entries []entry) (err error) {
	if tenant == store.NoticeTenant {
		return problem.Forbidden("tenant %s is reserved for pombo's own notices; publish to another", tenant)
	}
	span := s.Tracer.Publish(ctx, tenant, len(entries))
	defer func() { span.End(err) }()
	for i := range entries {
		e := &entries[i]
		if err := s.check(e.draft); err != nil {
			return e.blame(err)
		}
		e.event = e.draft.event(tenant)
		e.event.Trace = span.Parent()
		if err := s.checkSchema(ctx, e); err != nil {
			return e.blame(err)
		}
	}
	s.History.AwaitRoom(ctx, tenant)
	return s.accept(ctx, tenant, entries)
}

// accept goes by this node's copy of the subscriptions and takes every id for
// new. The store refuses if either is wrong, and it tries again knowing better.
func (s *Service) accept(ctx context.Context, tenant string, entries []entry) error {
	ids, err := markTwins(entries)
	if err != nil {
		return err
	}
	read, refusal := s.Subscriptions.Cached, error(nil)
	for range 100 {
		set, err := read(ctx, tenant)
		if err != nil {
			return err
		}
		if err := s.markRepeats(ctx, set.Tenant, entries, ids, refusal != nil); err != nil {
			return err
		}
		last := refusal
		refusal = s.acceptNew(ctx, set, entries)
		mayBeRepeat := errors.Is(refusal, store.ErrFull) && len(ids) > 0 && last == nil // which needs no room
		if !errors.Is(refusal, store.ErrStale) && !errors.Is(refusal, store.ErrTaken) && !mayBeRepeat {
			return refusal
		}
		read = s.Subscriptions.Reload
	}
	return problem.Later(http.StatusServiceUnavailable, time.Second, "%v; repeat the request shortly", refusal)
}

func (s *Service) acceptNew(ctx context.Context, set *subscriptions.Set, entries []entry) error {
	pub := &store.Publication{Tenant: set.Tenant.Name, Version: set.Tenant.Version, Read: set.Tenant.Now, GreatestID: set.Tenant.GreatestID}
	routes := router{set: set}
	for _, e := range entries {
		if e.first == nil {
			e.event.Lanes = routes.lanesFor(e.draft)
			pub.Events = append(pub.Events, e.event)
		}
	}
	if len(pub.Events) == 0 {
		return s.Store.Confirm(ctx, pub.Tenant)
	}
	if routes.deliveries > maxBatchDeliveries && len(entries) > 1 {
		return problem.TooLarge("events: the batch makes %d deliveries and may make %d; split it", routes.deliveries, maxBatchDeliveries)
	}
	if err := s.Store.Accept(ctx, pub); err != nil {
		return err
	}
	s.Metrics.Accepted(len(pub.Events))
	if routes.failures != nil {
		_ = s.Store.AddFilterErrors(ctx, pub.Tenant, routes.failures) // the events are safe, which is the answer
	}
	return nil
}

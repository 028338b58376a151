package delivery

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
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
	event *webhook.Event
	first *webhook.Event // the event that it repeats, if any
	index int            // in its batch, or -1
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
	return Accepted{event.ID(), event.Type, event.Timestamp(), event.Deliveries, e.first != nil}
}

func (s *Service) publish(ctx context.Context, tenant string, entries []entry) (err error) {
	if tenant == webhook.NoticeTenant {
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
	return s.accept(ctx, tenant, entries)
}

// accept goes by this node's copy of the subscriptions, and takes every id for new.
// The store refuses if either is wrong, and accept then reads what it needs and tries again.
func (s *Service) accept(ctx context.Context, tenant string, entries []entry) error {
	ids, err := markTwins(entries)
	if err != nil {
		return err
	}
	set, err := s.Subscriptions.Cached(ctx, tenant)
	lookUp := slices.ContainsFunc(ids, isGenerated) // the store's own check does not cover these
	for tries := 0; err == nil; tries++ {
		if lookUp {
			if err := s.markRepeats(ctx, set.Tenant, entries, ids); err != nil {
				return err
			}
		}
		switch err = s.acceptNew(ctx, set, entries); {
		case tries == 100:
			return refusalOf(tenant, err)
		case errors.Is(err, store.ErrStale):
			set, err = s.Subscriptions.InUse(ctx, tenant)
		case errors.Is(err, store.ErrIDTaken):
			lookUp, err = true, nil
		default:
			return refusalOf(tenant, err)
		}
	}
	return err
}

func (s *Service) acceptNew(ctx context.Context, set *subscriptions.Set, entries []entry) error {
	publication := &store.Publication{TenantID: set.Tenant.ID, Version: set.Tenant.Version}
	routes := router{set: set}
	for _, e := range entries {
		if e.first == nil {
			publication.Events, publication.Matches = append(publication.Events, e.event), append(publication.Matches, routes.match(e.draft))
		}
	}
	if len(publication.Events) == 0 {
		return nil
	}
	if routes.deliveries > maxBatchDeliveries && len(entries) > 1 {
		return problem.TooLarge("events: the batch makes %d deliveries and may make %d; split it", routes.deliveries, maxBatchDeliveries)
	}
	if err := s.Store.Accept(publication); err != nil {
		return err
	}

	for i, event := range publication.Events {
		s.scheduler.Enqueue(event, publication.Matches[i])
	}
	s.Metrics.Accepted(len(publication.Events))
	s.History.Announce(set.Tenant.Name)
	if routes.failures != nil {
		_ = s.Store.AddFilterErrors(ctx, set.Tenant.ID, routes.failures) // the events are safe, which is the answer
	}
	return nil
}

// refusalOf tells the publisher why the store refused, and what to do.
func refusalOf(tenant string, err error) error {
	switch {
	case errors.Is(err, store.ErrQuota):
		return problem.Later(http.StatusTooManyRequests, 30*time.Second,
			"tenant %s has reached its quota of undelivered events; resume or mend its subscriptions, or raise --tenant-backlog", tenant)
	case errors.Is(err, store.ErrFull):
		return problem.Later(http.StatusServiceUnavailable, 5*time.Second,
			"%v; repeat the request once history has expired, or give it more disk or a larger --max-database-size", err)
	case errors.Is(err, store.ErrBusy), errors.Is(err, store.ErrStale), errors.Is(err, store.ErrIDTaken):
		return problem.Later(http.StatusServiceUnavailable, time.Second, "%v; repeat the request shortly", err)
	}
	return err
}

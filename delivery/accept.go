package delivery

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/pombo/pombo/internal/expr"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

// A part is the entries that one call has for one tenant.
type part struct {
	entries []*entry
	ids     []string // those that the caller chose
	set     *subscriptions.Set
}

func partsOf(entries []*entry) (parts []part) {
	indexes := map[string]int{}
	for _, e := range entries {
		i, known := indexes[e.tenant]
		if !known {
			i, indexes[e.tenant], parts = len(parts), len(parts), append(parts, part{})
		}
		parts[i].entries = append(parts[i].entries, e)
	}
	for i := range parts {
		parts[i].ids = markTwins(parts[i].entries)
	}
	return parts
}

// accept assumes that this node's copy of the subscriptions is current, and that every id is new.
// The store refuses if either is wrong, and accept then reads what it needs and tries again.
func (s *Service) accept(ctx context.Context, entries []*entry) error {
	parts, read, lookUp := partsOf(entries), s.Subscriptions.Cached, false
	if refusalOfAny(entries) != nil { // nothing will be stored, but the refusal is to name taken ids too
		parts, read, lookUp = slices.DeleteFunc(parts, func(p part) bool { return len(p.ids) == 0 }), s.Subscriptions.Reload, true
	}
	for tries := 0; ; tries++ {
		var err error
		for i := 0; i < len(parts) && err == nil; i++ {
			p := &parts[i]
			// The store's own check does not cover ids that look generated.
			if p.set, err = read(ctx, p.entries[0].tenant); err == nil && (lookUp || slices.ContainsFunc(p.ids, isGenerated)) {
				err = s.markRepeats(ctx, p)
			}
		}
		if err == nil {
			err = refusalOfAny(entries)
		}
		if err == nil {
			err = s.acceptNew(ctx, parts, len(entries) > 1)
		}
		switch {
		case errors.Is(err, store.ErrStale) && tries < 100:
			read = s.Subscriptions.InUse
		case errors.Is(err, store.ErrIDTaken) && tries < 100:
			lookUp = true
		default:
			return refusalOf(err)
		}
	}
}

func (s *Service) acceptNew(ctx context.Context, parts []part, isBatch bool) error {
	var publications []*store.Publication
	deliveries := 0
	for _, p := range parts {
		publication := &store.Publication{TenantID: p.set.Tenant.ID, Version: p.set.Tenant.Version, FilterErrorEnds: s.Store.Now().Add(s.config.Retention)}
		for _, e := range p.entries {
			if e.first == nil {
				deliveries += route(ctx, publication, p.set, e)
			}
		}
		if len(publication.Events) > 0 {
			publications = append(publications, publication)
		}
	}
	switch {
	case ctx.Err() != nil || len(publications) == 0:
		return ctx.Err() // a filter that ctx interrupted must not be recorded as failed
	case deliveries > maxBatchDeliveries && isBatch:
		return problem.TooLarge("events: the batch makes %d deliveries, and the limit is %d; split it", deliveries, maxBatchDeliveries)
	}
	if err := s.Store.Accept(publications...); err != nil {
		return err
	}
	for _, p := range publications {
		for i, event := range p.Events {
			s.scheduler.Enqueue(event, p.Matches[i])
		}
		if p.Events[0].Tenant != webhook.NoticeTenant {
			s.Metrics.Accepted(len(p.Events))
		}
		s.Metrics.Tally.Accepted(p.Events[0].Tenant, len(p.Events))
		s.History.Announce(p.Events[0].Tenant)
	}
	return nil
}

// route adds an event to a publication with the subscriptions that want it, and returns how many those are.
func route(ctx context.Context, p *store.Publication, set *subscriptions.Set, e *entry) int {
	var numbers []int
	candidate := &expr.Event{Tenant: e.tenant, Type: e.event.Type, Tags: e.event.Tags, Data: e.draft.Data}
	for _, sub := range set.All {
		if sub.Status == webhook.Disabled {
			continue
		}
		if wanted, err := sub.Wants(ctx, candidate); err != nil {
			p.FilterErrors = append(p.FilterErrors, filterErrorOf(e.event, sub, err))
		} else if wanted {
			numbers = append(numbers, sub.Number)
		}
	}
	p.Events, p.Matches = append(p.Events, e.event), append(p.Matches, numbers)
	return len(numbers)
}

func filterErrorOf(event *webhook.Event, sub *subscriptions.Subscription, err error) store.FilterError {
	return store.FilterError{Event: event, Number: sub.Number, Text: errorText(err), Fails: !errors.Is(err, expr.ErrMissing)}
}

// refusalOf tells the caller why the store refused, and what to do.
func refusalOf(err error) error {
	switch room, _ := errors.AsType[*store.RoomError](err); {
	case errors.Is(err, store.ErrQuota):
		return problem.Later(http.StatusTooManyRequests, 30*time.Second,
			"tenant %s has reached its quota of undelivered events; resume or mend its subscriptions, or raise --tenant-backlog", room.Tenant)
	case errors.Is(err, store.ErrFull):
		return problem.Later(http.StatusServiceUnavailable, 5*time.Second,
			"%v; repeat the request once history has expired, or give it more disk or a larger --max-database-size", err)
	case errors.Is(err, store.ErrBusy), errors.Is(err, store.ErrStale), errors.Is(err, store.ErrIDTaken):
		return problem.Later(http.StatusServiceUnavailable, time.Second, "%v; repeat the request shortly", err)
	}
	return err
}

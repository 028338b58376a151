package delivery

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/webhook"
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
	Tenant     string `json:"tenant,omitzero"` // in a batch over many
	Type       string `json:"type"`
	Timestamp  string `json:"timestamp"`
	Deliveries int    `json:"deliveries"`
	Repeat     bool   `json:"-"` // it had been published before
}

// An entry is one event of a call, on its way to the store.
type entry struct {
	draft   *Draft
	tenant  string
	index   int // in its batch, or -1
	event   *webhook.Event
	first   *webhook.Event // the event that it repeats, if any
	refusal error
}

// refusalOfAny names every entry that has been refused.
func refusalOfAny(entries []*entry) error {
	var refusals []error
	for _, e := range entries {
		switch {
		case e.refusal == nil:
		case e.index < 0 || problem.From(e.refusal).Status >= http.StatusInternalServerError:
			return e.refusal
		default:
			refusals = append(refusals, problem.Within(fmt.Sprintf("events[%d].", e.index), e.refusal))
		}
	}
	return problem.Join(refusals)
}

// Publish stores an event, and returns once it is durable.
func (s *Service) Publish(ctx context.Context, tenant string, draft *Draft) (Accepted, error) {
	e := &entry{draft: draft, tenant: tenant, index: -1}
	if err := s.publish(ctx, []*entry{e}); err != nil {
		return Accepted{}, err
	}
	return e.accepted(), nil
}

// PublishBatch stores all of the events, in order, or none.
func (s *Service) PublishBatch(ctx context.Context, tenant string, drafts Batch) ([]Accepted, error) {
	entries := make([]*entry, len(drafts))
	for i := range drafts {
		entries[i] = &entry{draft: &drafts[i], tenant: tenant, index: i}
	}
	return s.publishAll(ctx, entries)
}

// PublishAcross is PublishBatch for events of many tenants.
func (s *Service) PublishAcross(ctx context.Context, drafts BatchOf[TenantDraft]) ([]Accepted, error) {
	entries := make([]*entry, len(drafts))
	for i := range drafts {
		entries[i] = &entry{draft: &drafts[i].Draft, tenant: drafts[i].Tenant, index: i, refusal: input.Tenant.Check("tenant", drafts[i].Tenant)}
	}
	answers, err := s.publishAll(ctx, entries)
	for i := range answers {
		answers[i].Tenant = drafts[i].Tenant
	}
	return answers, err
}

func (s *Service) publishAll(ctx context.Context, entries []*entry) ([]Accepted, error) {
	if len(entries) == 0 {
		return nil, problem.Invalid("events: is required; give 1 to %d events", MaxBatchEvents)
	}
	if err := s.publish(ctx, entries); err != nil {
		return nil, err
	}
	answers := make([]Accepted, len(entries))
	for i, e := range entries {
		answers[i] = e.accepted()
	}
	return answers, nil
}

func (e *entry) accepted() Accepted {
	event := cmp.Or(e.first, e.event)
	return Accepted{ID: event.ID(), Type: event.Type, Timestamp: event.Timestamp(), Deliveries: event.Deliveries, Repeat: e.first != nil}
}

func (s *Service) publish(ctx context.Context, entries []*entry) (err error) {
	span := s.Tracer.Publish(ctx, entries[0].tenant, len(entries))
	defer func() { span.End(err) }()
	for _, e := range entries {
		if e.tenant == webhook.NoticeTenant {
			e.refusal = problem.Forbidden("tenant %s is reserved for pombo's own notices; publish to another", e.tenant)
		}
		if e.refusal = cmp.Or(e.draft.misfit, e.refusal, s.check(e.draft)); e.refusal == nil {
			e.event = e.draft.event(e.tenant)
			e.event.Trace, e.refusal = span.Parent(), s.checkSchema(ctx, e)
		}
		if err := ctx.Err(); err != nil || problem.Is(e.refusal, http.StatusServiceUnavailable) {
			return cmp.Or(err, e.refusal)
		}
	}
	return s.accept(ctx, entries)
}

package delivery

import (
	"context"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/subscriptions"
)

// Range selects the events to replay, by when they were accepted.
type Range struct {
	Since            *input.Time `json:"since"`
	Until            *input.Time `json:"until"`
	IncludeSucceeded bool        `json:"include_succeeded"`
}

// Progress is the state of a range replay.
type Progress struct {
	ID             string          `json:"id"`
	SubscriptionID string          `json:"subscription_id"`
	Status         store.JobStatus `json:"status"`
	Scanned        int             `json:"scanned"`
	Queued         int             `json:"queued"`
}

func progressOf(job *store.Job) Progress {
	return Progress{job.ID, job.Subscription, job.Status, job.Scanned, job.Queued}
}

// ReplayRange starts a job that queues every kept event in the range that the
// subscription wants and has not received.
func (s *Service) ReplayRange(ctx context.Context, tenant, id string, r Range) (Progress, error) {
	sub, err := s.Subscriptions.Get(ctx, tenant, id)
	switch {
	case err != nil:
		return Progress{}, err
	case r.Since == nil:
		return Progress{}, problem.Invalid("since: is required; give the time from which to replay")
	case r.Until != nil && !r.Until.Time.After(r.Since.Time):
		return Progress{}, problem.Invalid("until: must be after since")
	case sub.Status == store.Disabled:
		return Progress{}, errDisabled(id)
	}
	job := newReplay(sub, r)
	now, err := s.Store.Fence(ctx, tenant)
	if err != nil {
		return Progress{}, err
	}
	job.Before = min(job.Before, now)
	defer s.wakeJobs(tenant)
	return progressOf(job), s.Store.StartReplay(ctx, job, 0, false)
}

// ResumeAndReplay resumes a subscription, and replays what it has missed since
// a time ahead of new events.
func (s *Service) ResumeAndReplay(ctx context.Context, tenant, id string, since input.Time) (*subscriptions.Subscription, Progress, error) {
	sub, err := s.Subscriptions.Get(ctx, tenant, id)
	if err != nil {
		return nil, Progress{}, err
	}
	// The gate must be up before anything flows. The job's range stays open until
	// its first step, so that it covers all that is missed until then.
	job := newReplay(sub, Range{Since: &since})
	if err := s.Store.StartReplay(ctx, job, jobLease, true); err != nil {
		return nil, Progress{}, err
	}
	if sub, err = s.Subscriptions.Resume(ctx, tenant, id); err != nil {
		return nil, Progress{}, err
	}
	defer s.wakeJobs(tenant)
	return sub, progressOf(job), s.Store.PutOff(ctx, job, 0)
}

func newReplay(sub *subscriptions.Subscription, r Range) *store.Job {
	var until time.Time
	if r.Until != nil {
		until = r.Until.Time
	}
	from, before := history.Period{Since: r.Since.Time, Until: until}.Positions()
	return &store.Job{
		Tenant: sub.Lane.Tenant, ID: "rpl_" + ulid.Make().String(), Status: store.JobRunning, Cursor: from - 1, Before: before,
		Lane: sub.Lane.Number, Subscription: sub.ID, IncludeSucceeded: r.IncludeSucceeded,
	}
}

// Progress returns how far a range replay has come.
func (s *Service) Progress(ctx context.Context, tenant, id string) (Progress, error) {
	job, err := s.Store.Job(ctx, tenant, id)
	if err != nil {
		return Progress{}, err
	}
	if job == nil || id == store.ErasureJob {
		return Progress{}, problem.NotFound("tenant %s has no replay %.140q; it may have expired", tenant, id)
	}
	return progressOf(job), nil
}

package delivery

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/subscriptions"
)

const (
	jobLease   = 5 * time.Second
	jobPause   = 500 * time.Millisecond
	replayStep = 200
	// A replay brings no more back from the archive while this much waits to be sent.
	recalledDeliveries = 10_000
	recalledBytes      = 32 << 20
)

func (s *Service) wakeJobs(tenant string) {
	select {
	case s.newJobs[s.Store.PartitionOf(tenant).Number] <- struct{}{}:
	default:
	}
}

// runJobs takes one step for each tenant with a job that is due, so that none waits for another.
func (s *Service) runJobs(ctx context.Context, p *store.Partition) (more bool, err error) {
	jobs, err := p.LeaseJobs(ctx, jobLease)
	for _, job := range jobs {
		wait, stepErr := s.stepJob(ctx, job)
		if errors.Is(stepErr, store.ErrStale) || errors.Is(stepErr, store.ErrAbsent) {
			wait, stepErr = jobPause, nil
		}
		if stepErr == nil { // or else its lease is its wait
			stepErr = s.Store.PutOff(ctx, job, wait)
		}
		err = errors.Join(err, stepErr)
	}
	return len(jobs) > 0, err
}

// stepJob returns how long until the job's next step.
func (s *Service) stepJob(ctx context.Context, job *store.Job) (time.Duration, error) {
	switch {
	case job.ID == store.ErasureJob:
		return s.stepErasure(ctx, job)
	case job.Status == store.JobRunning:
		return s.stepReplay(ctx, job)
	default:
		return 0, s.Store.DeleteJob(ctx, job)
	}
}

func (s *Service) stepErasure(ctx context.Context, job *store.Job) (time.Duration, error) {
	progress, left, err := s.History.EraseSome(ctx, job.Tenant, job.Before)
	switch {
	case err != nil, progress:
		return 0, err
	case left:
		return jobPause, nil // their deliveries are still being canceled
	default:
		return 0, s.Store.EndErasure(ctx, job)
	}
}

func (s *Service) stepReplay(ctx context.Context, job *store.Job) (time.Duration, error) {
	set, err := s.Subscriptions.Reload(ctx, job.Tenant)
	if err != nil {
		return 0, err
	}
	sub, step := set.ByLane(job.Lane), store.ReplayStep{Cursor: job.Cursor, Before: job.Before, Last: true}
	if sub != nil && sub.Status != store.Disabled { // or else the store stops the job
		if wait, err := s.quotaMustWait(ctx, set.Tenant, job); wait || err != nil {
			return jobPause, err
		}
		wanted, err := s.planReplay(ctx, set.Tenant, sub, job, &step)
		if err != nil {
			return 0, err
		}
		if wait, err := s.recallMustWait(ctx, set.Tenant, job, wanted); wait || err != nil {
			return jobPause, err
		}
		if err := s.History.Recall(ctx, job.Tenant, wanted); err != nil {
			return 0, err
		}
		for _, record := range wanted {
			step.Wanted = append(step.Wanted, record.Event)
		}
	}
	return 0, s.Store.AdvanceReplay(ctx, job, step, max(s.config.Retention, time.Hour))
}

// planReplay moves step over the job's next events, and returns those to queue.
func (s *Service) planReplay(ctx context.Context, tenant *store.Tenant, sub *subscriptions.Subscription, job *store.Job, step *store.ReplayStep) (wanted []*store.Record, err error) {
	if step.Before == store.LastPosition {
		if step.Before, err = s.Store.Fence(ctx, job.Tenant); err != nil {
			return nil, err
		}
	}
	positions, err := s.History.Positions(ctx, tenant, store.EventQuery{From: job.Cursor + 1, To: step.Before - 1, OldestFirst: true, Limit: replayStep})
	if err != nil || len(positions) == 0 {
		return nil, err
	}
	records, err := s.History.Load(ctx, tenant, positions, store.Parts{Deliveries: true, NoJournals: true, Lanes: []int{job.Lane}})
	if err != nil {
		return nil, err
	}
	for i, record := range records {
		if record != nil && (record.Event.Erased || !sub.WantsType(record.Event.Type) || !isOwed(record.Delivery(job.Lane), job)) {
			records[i] = nil
		}
	}

	step.Scanned, wanted = len(records), records
	if sub.Filter != "" || slices.ContainsFunc(records, isArchived) {
		step.Scanned, wanted, err = s.History.Reload(ctx, tenant, records, store.Whole)
	}
	step.Cursor, step.Last = positions[step.Scanned-1], len(positions) < replayStep && step.Scanned == len(positions)
	return slices.DeleteFunc(wanted, func(r *store.Record) bool { return r == nil || !passesFilter(sub, r.Event) }), err
}

func isOwed(d *store.Delivery, job *store.Job) bool {
	return d == nil || d.Status == store.StatusFailed || d.Status == store.StatusSucceeded && job.IncludeSucceeded
}

func isArchived(r *store.Record) bool { return r != nil && r.Archived }

func passesFilter(sub *subscriptions.Subscription, event *store.Event) bool {
	if sub.Filter == "" {
		return true
	}
	_, data, err := event.Body()
	wanted, _ := sub.Wants(&subscriptions.Candidate{Type: event.Type, Data: data})
	return err == nil && wanted
}

// quotaMustWait slows the replays of a tenant at its quota to the pace of
// sending. To stop them could be for good: the backlog may be another lane's.
func (s *Service) quotaMustWait(ctx context.Context, tenant *store.Tenant, job *store.Job) (bool, error) {
	if !s.Store.IsAtQuota(tenant) {
		return false, nil
	}
	return s.laneIsBehind(ctx, tenant, job, true)
}

// recallMustWait keeps a replay of weeks from filling Redis faster than it is sent.
func (s *Service) recallMustWait(ctx context.Context, tenant *store.Tenant, job *store.Job, wanted []*store.Record) (bool, error) {
	if !slices.ContainsFunc(wanted, isArchived) {
		return false, nil
	}
	full := s.Store.PartitionOf(job.Tenant).IsFull()
	if full && !tenant.Lane(job.Lane).IsGatedBy(job) {
		return true, nil
	}
	return s.laneIsBehind(ctx, tenant, job, full)
}

// laneIsBehind reports whether a replay has queued enough for now; with no room,
// anything is enough. It never counts what the job's own gate holds back, which
// only its next steps can let go.
func (s *Service) laneIsBehind(ctx context.Context, tenant *store.Tenant, job *store.Job, noRoom bool) (bool, error) {
	lane, upTo := tenant.Lane(job.Lane), store.Millis(job.Cursor/1000)
	if lane.IsGatedBy(job) {
		upTo = lane.Gate.At
	}
	untried, lined, err := s.Store.Queued(ctx, store.Lane{Tenant: job.Tenant, Number: job.Lane}, upTo)
	queued := untried + lined
	switch {
	case queued == 0:
		return false, err
	case untried > 0 || lane.Flying > 0:
		return noRoom || queued > recalledDeliveries || tenant.Backlog > recalledBytes, err
	default: // the lines wait for a retry, which may be hours away, or else for the gate
		return lane.Retries != 0 && (noRoom || queued > recalledDeliveries), err
	}
}

package store

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/problem"
)

// JobStatus is the state of a job.
type JobStatus string

// The job statuses. A replay stops if its subscription is disabled or deleted.
const (
	JobRunning   JobStatus = "running"
	JobCompleted JobStatus = "completed"
	JobStopped   JobStatus = "stopped"
)

// ErasureJob is the id of the job that erases a tenant. Other jobs are replays.
const ErasureJob = "erase"

// Job is background work on a tenant's events between Cursor and Before, both
// left out. It is stored with its progress, so any node can go on with it.
type Job struct {
	Tenant string    `json:"-"`
	ID     string    `json:"-"`
	Status JobStatus `json:"status"`
	Cursor Position  `json:"cursor"`
	Before Position  `json:"before"`

	Lane             int    `json:"lane"`
	Subscription     string `json:"subscription"`
	IncludeSucceeded bool   `json:"include_succeeded"`
	Scanned          int    `json:"scanned"`
	Queued           int    `json:"queued"`
}

func (j *Job) name() string { return j.Tenant + "/" + j.ID }

// MostJobs is how many jobs a tenant keeps, so that its token cannot fill Redis with them.
const MostJobs = 200

// StartReplay stores a job that is due after delay. If gated, its lane sends
// nothing newer than the job has reached. Past MostJobs it takes the place of
// the one that ended first.
func (s *Store) StartReplay(ctx context.Context, job *Job, delay time.Duration, gated bool) error {
	document, err := json.Marshal(job)
	if err != nil {
		return err
	}
	args := newArguments(job.Tenant, job.ID, document, delay.Milliseconds(), gated, MostJobs)
	answer, err := s.PartitionOf(job.Tenant).writeOnce(ctx, startJobScript, args)
	if answer == "busy" {
		return problem.Later(http.StatusTooManyRequests, 30*time.Second, "tenant %s has %d replays running; wait for one to end", job.Tenant, MostJobs)
	}
	return err
}

// Job returns a job, or nil if there is none.
func (s *Store) Job(ctx context.Context, tenant, id string) (*Job, error) {
	documents, err := s.hashValues(ctx, s.PartitionOf(tenant).root+tenant+"/jobs", id)
	if err != nil || documents[0] == "" {
		return nil, err
	}
	job := &Job{Tenant: tenant, ID: id}
	return job, parseDocument(documents[0], job)
}

// LeaseJobs returns jobs that are due, one for a tenant, and makes them due again after lease.
func (p *Partition) LeaseJobs(ctx context.Context, lease time.Duration) ([]*Job, error) {
	answer, err := p.write(ctx, leaseJobsScript, newArguments(lease.Milliseconds()))
	var jobs []*Job
	for name := range strings.FieldsSeq(answer) {
		tenant, id, _ := strings.Cut(name, "/")
		job, err := p.store.Job(ctx, tenant, id)
		if err != nil {
			return nil, err
		}
		if job != nil {
			jobs = append(jobs, job)
		}
	}
	return jobs, err
}

// PutOff makes a job due after delay, unless it has ended.
func (s *Store) PutOff(ctx context.Context, job *Job, delay time.Duration) error {
	_, err := s.PartitionOf(job.Tenant).write(ctx, putOffScript, newArguments(job.Tenant, job.ID, delay.Milliseconds()))
	return err
}

// DeleteJob forgets a job.
func (s *Store) DeleteJob(ctx context.Context, job *Job) error {
	root, pipe := s.PartitionOf(job.Tenant).root, s.redis.TxPipeline()
	pipe.HDel(ctx, root+job.Tenant+"/jobs", job.ID)
	pipe.ZRem(ctx, root+"jobs", job.name())
	_, err := pipe.Exec(ctx)
	return unavailable(err)
}

// ReplayStep is the progress of a replay over some of its range.
type ReplayStep struct {
	Cursor, Before Position
	Scanned        int
	Last           bool
	Wanted         []*Event // queued unless their delivery's status rules it out
}

// AdvanceReplay applies a step. A job that ends is next due after keep, to be
// deleted. It returns ErrStale if another runner has moved the job on, and
// ErrAbsent if an event has left Redis.
func (s *Store) AdvanceReplay(ctx context.Context, job *Job, step ReplayStep, keep time.Duration) error {
	args := newArguments(job.Tenant, job.ID, job.Cursor.String(), step.Cursor.String(), step.Before.String(), step.Scanned, step.Last, keep.Milliseconds())
	for _, event := range step.Wanted {
		args.add(event.ref())
	}
	return refusalOr(s.PartitionOf(job.Tenant).write(ctx, replayRangeScript, args))
}

// Queued counts the deliveries in a lane's backlog whose turn is up to a time,
// and all that are in line for an ordering key.
func (s *Store) Queued(ctx context.Context, lane Lane, upTo Millis) (untried, lined int64, err error) {
	key, pipe := s.PartitionOf(lane.Tenant).root+lane.String(), s.redis.Pipeline()
	backlog := pipe.ZCount(ctx, key+"/backlog", "-inf", strconv.FormatInt(int64(upTo), 10))
	lines := pipe.ZCard(ctx, key+"/lines")
	_, err = pipe.Exec(ctx)
	return backlog.Val(), lines.Val(), unavailable(err)
}

// EraseTenant deletes a tenant's subscriptions, hides its events and starts ErasureJob.
func (s *Store) EraseTenant(ctx context.Context, tenant string) error {
	_, err := s.PartitionOf(tenant).writeOnce(ctx, eraseTenantScript, newArguments(tenant))
	return err
}

// EndErasure ends ErasureJob, or returns ErrStale if it has more to do.
func (s *Store) EndErasure(ctx context.Context, job *Job) error {
	return refusalOr(s.PartitionOf(job.Tenant).write(ctx, endErasureScript, newArguments(job.Tenant, int64(job.Before))))
}

package store

import (
	"context"
	"encoding/json"
	"strconv"
	"time"
)

// LaneStatus is the state of a subscription.
type LaneStatus string

// The lane statuses. A deleted lane lasts as long as its history in Redis.
const (
	Active   LaneStatus = "active"
	Paused   LaneStatus = "paused"
	Disabled LaneStatus = "disabled"
	Deleted  LaneStatus = "deleted"
)

// Limits are a subscription's settings that scripts enforce.
type Limits struct {
	ID          string  `json:"id"`
	MaxInFlight int     `json:"max"`
	Timeout     int64   `json:"timeout,omitempty"` // in milliseconds
	Rate        float64 `json:"rate,omitempty"`
	Ordered     bool    `json:"ordered,omitempty"`
}

// LaneState is a lane's document, less the fields that only scripts use.
type LaneState struct {
	Limits
	Version  Position   `json:"version"`
	Status   LaneStatus `json:"status"`
	Reason   string     `json:"reason"` // why it is disabled: gone, failing or paused
	Window   int        `json:"window"`
	Flying   int        `json:"flying"`
	Pending  int        `json:"pending"`
	Wake     Millis     `json:"wake"`    // when a worker next looks at it
	Backlog  Millis     `json:"backlog"` // no untried delivery's turn is earlier
	Retries  Millis     `json:"retries"` // and no retry is due earlier
	Hold     Millis     `json:"hold"`    // from Retry-After, or a fault of our own
	Failing  Millis     `json:"failing"` // since when no attempt has succeeded
	Failures int        `json:"failures"`
	Breaker  *Breaker   `json:"breaker"` // nil while closed
	Gate     *Gate      `json:"gate"`
}

// Breaker is an open breaker.
type Breaker struct {
	ProbeAt Millis `json:"at"`
	Probe   string `json:"probe"` // the delivery that is probing now
	Free    bool   `json:"free"`  // an untried delivery may probe before ProbeAt
}

// Gate holds back deliveries after At while a replay queues older ones.
type Gate struct {
	Job string `json:"job"`
	At  Millis `json:"at"`
}

// IsGatedBy reports whether the lane's gate is that of job.
func (l LaneState) IsGatedBy(job *Job) bool { return l.Gate != nil && l.Gate.Job == job.ID }

func (p *Partition) laneStates(ctx context.Context, lanes []Lane) ([]LaneState, error) {
	names := make([]string, len(lanes))
	for i, lane := range lanes {
		names[i] = lane.String()
	}
	documents, err := p.store.hashValues(ctx, p.root+"lanes", names...)
	states := make([]LaneState, len(documents))
	for i := 0; i < len(documents) && err == nil; i++ {
		err = parseDocument(documents[i], &states[i])
	}
	return states, err
}

// parseDocument reads a script's JSON, and leaves target as it is for none.
func parseDocument(document string, target any) error {
	if document != "" && json.Unmarshal([]byte(document), target) != nil {
		return errCorrupt
	}
	return nil
}

// LaneChange creates, changes or deletes a subscription.
type LaneChange struct {
	Lane     Lane     // number zero creates one
	Version  Position // of the tenant, as last read
	Document []byte   // the subscription, which the store does not read
	Limits   Limits
	Status   LaneStatus
	Reset    bool // closes the breaker and lifts a hold
}

// SaveLane applies the change, or returns ErrStale if the tenant has had another.
func (s *Store) SaveLane(ctx context.Context, c LaneChange) error {
	limits, err := json.Marshal(c.Limits)
	if err != nil {
		return err
	}
	args := newArguments(c.Lane.Tenant, int64(c.Version), c.Lane.Number, c.Document, limits, string(c.Status), c.Reset)
	answer, err := s.PartitionOf(c.Lane.Tenant).writeOnce(ctx, subscriptionScript, args)
	if answer == "stale" {
		return ErrStale
	}
	return err
}

// UnhealthyLane is a lane that is disabled or has an open breaker.
type UnhealthyLane struct {
	Lane  Lane
	Since time.Time
	State LaneState
}

// Unhealthy returns how many such lanes the partition has, and the latest of them.
func (p *Partition) Unhealthy(ctx context.Context, limit int) (total int, latest []UnhealthyLane, err error) {
	pipe := p.store.redis.Pipeline()
	count := pipe.ZCard(ctx, p.root+"unhealthy")
	members := pipe.ZRevRangeWithScores(ctx, p.root+"unhealthy", 0, int64(limit-1))
	if _, err := pipe.Exec(ctx); err != nil {
		return 0, nil, unavailable(err)
	}
	var lanes []Lane
	for _, member := range members.Val() {
		lanes = append(lanes, ParseLane(member.Member.(string)))
	}
	states, err := p.laneStates(ctx, lanes)
	for i, state := range states {
		latest = append(latest, UnhealthyLane{lanes[i], Millis(members.Val()[i].Score).Time(), state})
	}
	return int(count.Val()), latest, err
}

// FilterErrors are the events that a lane's filter could not evaluate.
type FilterErrors struct {
	Count int
	Last  string
}

// AddFilterErrors counts more of them.
func (s *Store) AddFilterErrors(ctx context.Context, tenant string, byLane map[int]FilterErrors) error {
	key, pipe := s.PartitionOf(tenant).root+tenant+"/filter-errors", s.redis.Pipeline()
	for lane, failures := range byLane {
		pipe.HIncrBy(ctx, key, strconv.Itoa(lane), int64(failures.Count))
		pipe.HSet(ctx, key, strconv.Itoa(lane)+" last", failures.Last)
	}
	_, err := pipe.Exec(ctx)
	return unavailable(err)
}

// FilterErrors returns those of each of the given lanes.
func (s *Store) FilterErrors(ctx context.Context, tenant string, lanes []int) ([]FilterErrors, error) {
	var fields []string
	for _, lane := range lanes {
		fields = append(fields, strconv.Itoa(lane), strconv.Itoa(lane)+" last")
	}
	values, err := s.hashValues(ctx, s.PartitionOf(tenant).root+tenant+"/filter-errors", fields...)
	failures := make([]FilterErrors, len(values)/2)
	for i := range failures {
		failures[i] = FilterErrors{int(integer(values[2*i])), values[2*i+1]}
	}
	return failures, err
}

package store

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/problem"
)

// NoticeTenant gets pombo's own events, which no quota or full store refuses.
const NoticeTenant = "_pombo"

const (
	groupWeight    = 1 << 20 // keeps one script call to a few milliseconds
	deliveryWeight = 1 << 10
	replicaTimeout = 2 * time.Second
)

// Why Accept stored nothing.
var (
	ErrStale = errors.New("the tenant's subscriptions have changed")
	ErrTaken = errors.New("an event id is taken")
)

// Publication is the events of one call, which are stored all or none.
type Publication struct {
	Tenant  string
	Version Position // of the subscriptions that chose the events' lanes
	Read    Position // the store's clock at some time before their ids were sought in the archive
	Events  []*Event

	GreatestID string // the tenant's at that time: greater ids were not sought

	deadline time.Time
	done     chan error
}

func (pub *Publication) weight() (weight int) {
	for _, e := range pub.Events {
		weight += len(e.packed) + (1+len(e.Lanes))*deliveryWeight
	}
	return weight
}

// Accept stores the events with their deliveries and sets their positions. It
// returns once they are durable.
func (s *Store) Accept(ctx context.Context, pub *Publication) error {
	if err := s.Whole(); err != nil {
		return err
	}
	p, weight := s.PartitionOf(pub.Tenant), int64(pub.weight())
	if pub.Tenant != NoticeTenant && p.IsFull() {
		return ErrFull
	}
	p.memory.used.Add(weight)
	err := p.accept(ctx, pub)
	if err != nil {
		p.memory.used.Add(-weight) // or a tenant that is being refused would fill the store for all
	}
	return err
}

func (p *Partition) accept(ctx context.Context, pub *Publication) error {
	pub.deadline, pub.done = time.Now().Add(callTimeout), make(chan error, 1)
	if !p.publications.Offer(pub) {
		return errOverloaded
	}
	select {
	case err := <-pub.done:
		return err
	case <-ctx.Done():
		return unavailable(ctx.Err())
	}
}

var errOverloaded = problem.Later(http.StatusServiceUnavailable, time.Second, "the store is not keeping up; repeat the request shortly")

// acceptAll is the group commit: one script call and one fsync for all.
func (p *Partition) acceptAll(ctx context.Context, waiting []*Publication) {
	args := newArguments(p.tenantBacklog())
	group, now := waiting[:0], time.Now()
	for _, pub := range waiting {
		if now.After(pub.deadline) {
			pub.done <- errOverloaded
			continue
		}
		group = append(group, pub)
		pub.appendTo(&args)
	}

	r := p.accepts.next()
	calls, answer, err := p.commit(ctx, acceptScript, r, args)
	answers := strings.Split(answer, "\n")
	refusals := make([]error, len(group))
	for i := 0; err == nil && i < len(group); i++ {
		refusals[i] = p.accepted(group[i], answers[i])
	}
	p.store.call(calls) // after accepted, so that a worker finds the events among the recent ones
	if err == nil {
		err = p.awaitReplicas(ctx, r)
	}
	for i, pub := range group {
		if err != nil {
			refusals[i] = err
		}
		pub.done <- refusals[i]
	}
}

func (pub *Publication) appendTo(args *arguments) {
	args.add(pub.Tenant, int64(pub.Version), int64(pub.Read), pub.GreatestID, len(pub.Events))
	for _, e := range pub.Events {
		args.add(e.header(), e.packed, e.CallerID, e.Type, e.Size, e.keyDigest(), e.turn(), len(e.Lanes))
		for _, lane := range e.Lanes {
			args.add(lane)
		}
	}
}

func (p *Partition) accepted(pub *Publication, answer string) error {
	switch answer {
	case "stale":
		return ErrStale
	case "taken":
		return ErrTaken
	case "quota":
		return problem.Later(http.StatusTooManyRequests, 30*time.Second,
			"tenant %s has reached its quota of undelivered events; resume or mend its subscriptions, or raise --tenant-backlog", pub.Tenant)
	}
	for i, e := range pub.Events {
		e.Position = Position(integer(answer) + int64(i))
	}
	p.store.recent.add(pub.Events)
	return nil
}

// Confirm returns once enough replicas have what the tenant has stored so far.
// The repeat of an event that got no 202 must wait for that too.
func (s *Store) Confirm(ctx context.Context, tenant string) error {
	if s.config.MinReplicas == 0 {
		return nil
	}
	p := s.PartitionOf(tenant)
	r := p.newReceipt()
	if _, err := p.writeWith(ctx, fenceScript, r.next(), newArguments()); err != nil {
		return err
	}
	return p.awaitReplicas(ctx, r)
}

// awaitReplicas waits until enough replicas have the call behind the receipt.
// WAIT counts only writes of its own connection, hence the EXPIRE; the HGET
// shows that this master is one that has the call.
func (p *Partition) awaitReplicas(ctx context.Context, r receipt) error {
	want := p.store.config.MinReplicas
	if want == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	master, err := p.master(ctx)
	if err != nil {
		return unavailable(err)
	}
	pipe := master.Pipeline()
	sequence := pipe.HGet(ctx, r.key, "sequence")
	pipe.Expire(ctx, r.key, 2*time.Minute)
	replicas := redis.NewIntCmd(ctx, "wait", want, replicaTimeout.Milliseconds())
	_ = pipe.Process(ctx, replicas) // queues it; Exec has the error
	if _, err := pipe.Exec(ctx); err != nil {
		return unavailable(err)
	}
	if sequence.Val() != strconv.FormatInt(r.sequence, 10) || replicas.Val() < int64(want) {
		return problem.Later(http.StatusServiceUnavailable, time.Second,
			"fewer than %d replicas confirmed the event (--min-replicas); repeat it with the same id", want)
	}
	return nil
}

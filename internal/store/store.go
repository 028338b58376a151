// Package store keeps pombo's records in Redis, where they are the truth.
// Each change of state is one Lua script that does bookkeeping only; what to
// do about a reply is decided by the caller. docs/architecture.md has the keys.
package store

import (
	"context"
	"crypto/rand"
	"fmt"
	"hash/crc32"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/problem"
)

// Format is the version of the layout that this package reads and writes.
const Format = 1

const (
	metaKey           = "pombo:meta"
	clusterPartitions = 16
	callTimeout       = 5 * time.Second
)

// Config is what the scripts need to know of the operator's settings.
type Config struct {
	Partitions      int           // fixed at first start; zero takes the store's, or the default
	MinReplicas     int           // replicas that must have an event before Accept returns
	TenantBacklog   int64         // bytes; a quarter of Redis's memory when zero
	Timeout         time.Duration // of an attempt, for lanes that have none of their own
	HasArchive      bool
	BreakerCooldown time.Duration
	DisableAfter    time.Duration
	Retention       time.Duration
}

// Store is safe for concurrent use.
type Store struct {
	redis      redis.UniversalClient
	config     Config
	identity   atomic.Pointer[identity]
	partitions []*Partition
	calls      chan []Call
	recent     recentEvents
	stop       context.CancelFunc
	running    sync.WaitGroup
}

// Open prepares a new store or checks that this node fits an existing one.
func Open(ctx context.Context, client redis.UniversalClient, config Config) (*Store, error) {
	s := &Store{redis: client, config: config, calls: make(chan []Call, 4096)}
	count, err := s.readMeta(ctx)
	if err != nil {
		return nil, err
	}
	for number := range count {
		s.partitions = append(s.partitions, newPartition(s, number))
	}
	if err := s.MeasureMemory(ctx); err != nil {
		return nil, err
	}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	for _, p := range s.partitions {
		s.running.Go(func() { p.publications.Run(ctx, p.acceptAll) })
	}
	return s, nil
}

func (s *Store) readMeta(ctx context.Context) (partitions int, err error) {
	partitions = s.config.Partitions
	if partitions == 0 {
		partitions = 1
		if _, clustered := s.redis.(*redis.ClusterClient); clustered {
			partitions = clusterPartitions
		}
	}
	format, err := s.Pin(ctx, "format", strconv.Itoa(Format))
	if err != nil {
		return 0, err
	}
	if format != strconv.Itoa(Format) {
		return 0, fmt.Errorf("the store has format version %s and this pombo reads version %d: run the release that wrote it, or a later one", format, Format)
	}
	stored, err := s.Pin(ctx, "partitions", strconv.Itoa(partitions))
	if err != nil {
		return 0, err
	}
	if s.config.Partitions != 0 && stored != strconv.Itoa(partitions) {
		return 0, fmt.Errorf("the store has %s partitions, not %d: leave out --partitions, or export and import into a new store", stored, partitions)
	}
	if _, err = s.Pin(ctx, "id", rand.Text()[:10]); err != nil {
		return 0, err
	}
	return strconv.Atoi(stored)
}

// Pin stores a fact about the store unless it has one by that name, and
// returns the stored value.
func (s *Store) Pin(ctx context.Context, name, value string) (string, error) {
	if err := s.redis.HSetNX(ctx, metaKey, name, value).Err(); err != nil && !redis.IsOOMError(err) {
		return "", unavailable(err)
	}
	stored, err := s.redis.HGet(ctx, metaKey, name).Result()
	return stored, unavailable(err)
}

// Pinned returns a fact stored by Pin, or "".
func (s *Store) Pinned(ctx context.Context, name string) (string, error) {
	values, err := s.hashValues(ctx, metaKey, name)
	if err != nil {
		return "", err
	}
	return values[0], nil
}

// Probe returns an error unless every partition takes a write, and the store is Whole.
func (s *Store) Probe(ctx context.Context) error {
	for _, p := range s.partitions {
		if _, err := p.write(ctx, fenceScript, newArguments()); err != nil {
			return err
		}
	}
	return s.Whole()
}

// Close stops accepting. It leaves the Redis client open.
func (s *Store) Close() {
	s.stop()
	s.running.Wait()
}

// ID tells this store from any other.
func (s *Store) ID() string { return s.identity.Load().id }

// Partitions returns every partition, by number.
func (s *Store) Partitions() []*Partition { return s.partitions }

// PartitionOf returns the partition that holds everything of a tenant.
func (s *Store) PartitionOf(tenant string) *Partition {
	return s.partitions[crc32.ChecksumIEEE([]byte(tenant))%uint32(len(s.partitions))]
}

// Call asks for a worker to look at a lane, at once or at a later time.
type Call struct {
	Lane  Lane
	At    time.Time // by a node's clock; zero is now
	Alarm Millis    // the same by the store's, by which the lane knows the call
}

// Calls yields the calls that this node's scripts have made. The sweeper makes
// good any that is dropped or never acted on.
func (s *Store) Calls() <-chan []Call { return s.calls }

// hashValues returns the fields of a hash, with "" for those that it lacks.
func (s *Store) hashValues(ctx context.Context, key string, fields ...string) ([]string, error) {
	if len(fields) == 0 {
		return nil, nil
	}
	reply, err := s.redis.HMGet(ctx, key, fields...).Result()
	return texts(reply), unavailable(err)
}

func texts(reply []any) []string {
	values := make([]string, len(reply))
	for i, value := range reply {
		values[i], _ = value.(string)
	}
	return values
}

func unavailable(err error) error { return problem.Unavailable("the store", err) }

package store

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/problem"
)

// FullAt is the share of Redis's memory past which events are refused, so that
// deliveries, reads and clean-up keep room to work.
const FullAt = 0.8

// ErrFull refuses events while Redis is that full.
var ErrFull = problem.Later(http.StatusServiceUnavailable, 5*time.Second,
	"the store is full; repeat the request once deliveries and clean-up have made room, or give Redis more memory")

// Memory is the state of the Redis that holds a partition.
type Memory struct {
	Used, Limit int64 // Limit is zero if unknown
}

// Share returns the part of the limit that is used.
func (m Memory) Share() float64 {
	if m.Limit == 0 {
		return 0
	}
	return float64(m.Used) / float64(m.Limit)
}

// memoryGauge is the last measurement plus what this node has admitted since,
// so that a burst cannot overshoot between two measurements.
type memoryGauge struct {
	used, limit atomic.Int64
}

// Memory returns the latest estimate.
func (p *Partition) Memory() Memory { return Memory{p.memory.used.Load(), p.memory.limit.Load()} }

// IsFull reports whether the estimate has reached FullAt.
func (p *Partition) IsFull() bool { return p.Memory().Share() >= FullAt }

// Fullest returns the estimate for the Redis master that has the least room left.
func (s *Store) Fullest() Memory {
	return slices.MaxFunc(s.partitions, func(a, b *Partition) int { return cmp.Compare(a.Memory().Share(), b.Memory().Share()) }).Memory()
}

func (p *Partition) tenantBacklog() int64 {
	return cmp.Or(p.store.config.TenantBacklog, p.memory.limit.Load()/4, math.MaxInt64/2)
}

// IsAtQuota reports whether a tenant's backlog has reached its limit.
func (s *Store) IsAtQuota(tenant *Tenant) bool {
	return tenant.Backlog >= s.PartitionOf(tenant.Name).tenantBacklog()
}

// MeasureMemory asks each Redis master how full it is, and notices an import.
func (s *Store) MeasureMemory(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	measured := map[redis.UniversalClient]Memory{}
	for _, p := range s.partitions {
		master, err := p.master(ctx)
		if err != nil {
			return unavailable(err)
		}
		memory, known := measured[master]
		if !known {
			if memory, err = measure(ctx, master); err != nil {
				return unavailable(err)
			}
			measured[master] = memory
		}
		p.memory.used.Store(memory.Used)
		p.memory.limit.Store(memory.Limit)
	}
	return s.readIdentity(ctx)
}

func measure(ctx context.Context, master redis.UniversalClient) (Memory, error) {
	info, err := master.Info(ctx, "memory").Result()
	if redis.HasErrorPrefix(err, "section") { // the in-memory store has no such section, and no limit
		return Memory{}, nil
	}
	field := func(name string) int64 {
		_, rest, _ := strings.Cut(info, "\n"+name+":")
		value, _, _ := strings.Cut(rest, "\r")
		return integer(value)
	}
	return Memory{field("used_memory") - field("mem_not_counted_for_evict"), cmp.Or(field("maxmemory"), field("total_system_memory"))}, err
}

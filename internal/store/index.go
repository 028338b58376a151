package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/redis/go-redis/v9"
)

// EventQuery selects a tenant's events with positions From to To, both included.
type EventQuery struct {
	Tenant      string
	Type        string // all types when empty
	From, To    Position
	OldestFirst bool
	Limit       int
}

// Order sorts positions as the query wants them.
func (q EventQuery) Order(a, b Position) int {
	if q.OldestFirst {
		return cmp.Compare(a, b)
	}
	return cmp.Compare(b, a)
}

// Events returns the positions that q selects.
func (s *Store) Events(ctx context.Context, q EventQuery) ([]Position, error) {
	index := "/events"
	if q.Type != "" {
		index = "/type/" + q.Type
	}
	args := newArguments(!q.OldestFirst, int64(q.From), int64(q.To), q.Limit, q.Tenant+index)
	rows, err := s.PartitionOf(q.Tenant).read(ctx, readIndexScript, args)
	positions := make([]Position, len(rows)/2)
	for i := range positions {
		positions[i] = Position(integer(rows[2*i]))
	}
	return positions, err
}

// DeliveryQuery selects a tenant's deliveries, newest first, from position From
// on and before the key Before.
type DeliveryQuery struct {
	Tenant       string
	Status       Status // any when empty
	Subscription string // any when empty
	Lanes        []int  // those in Redis that Subscription selects
	From         Position
	Before       DeliveryKey
	Limit        int
}

// Deliveries returns the keys that q selects. Each lane has one index for each
// status, and a list is their merge.
func (s *Store) Deliveries(ctx context.Context, q DeliveryQuery) ([]DeliveryKey, error) {
	var lanes []int
	// Deliveries at Before's own position may be ones to drop.
	args := newArguments(true, int64(q.From), int64(q.Before.Position), q.Limit+len(q.Lanes))
	for _, number := range q.Lanes {
		for _, status := range Statuses {
			if q.Status == "" || q.Status == status {
				lanes = append(lanes, number)
				args.add(Lane{q.Tenant, number}.String() + "/" + string(status))
			}
		}
	}
	rows, err := s.PartitionOf(q.Tenant).read(ctx, readIndexScript, args)
	var keys []DeliveryKey
	for ; len(rows) > 0; rows = rows[2:] {
		if key := (DeliveryKey{Position(integer(rows[0])), lanes[integer(rows[1])]}); key.Compare(q.Before) < 0 {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b DeliveryKey) int { return b.Compare(a) })
	return keys[:min(len(keys), q.Limit)], err
}

// Scheduled returns, in order, up to limit places after the given one that
// scheduled events hold and whose turn is at most until.
func (s *Store) Scheduled(ctx context.Context, tenant string, after Place, until Position, limit int) ([]Place, error) {
	members, err := s.redis.ZRangeArgs(ctx, redis.ZRangeArgs{
		Key: s.PartitionOf(tenant).root + tenant + "/scheduled", ByLex: true,
		Start: "(" + after.String(), Stop: "[" + Place{until, LastPosition}.String(), Count: int64(limit),
	}).Result()
	if err != nil {
		return nil, unavailable(err)
	}
	places := make([]Place, len(members))
	for i, member := range members {
		if err := places[i].UnmarshalText([]byte(member)); err != nil {
			return nil, err
		}
	}
	return places, nil
}

// Positions returns the position of each id that a caller chose, or zero.
func (s *Store) Positions(ctx context.Context, tenant string, ids []string) ([]Position, error) {
	values, err := s.hashValues(ctx, s.PartitionOf(tenant).root+tenant+"/ids", ids...)
	positions := make([]Position, len(values))
	for i, value := range values {
		positions[i] = Position(integer(value))
	}
	return positions, err
}

// Fence returns a position that every later event of the tenant comes after.
func (s *Store) Fence(ctx context.Context, tenant string) (Position, error) {
	answer, err := s.PartitionOf(tenant).write(ctx, fenceScript, newArguments())
	return Position(integer(answer)), err
}

// WatchFeeds subscribes to the names of tenants that get events, which arrive
// separated by spaces.
func (s *Store) WatchFeeds(ctx context.Context) *redis.PubSub {
	return s.redis.Subscribe(ctx, "pombo:feed")
}

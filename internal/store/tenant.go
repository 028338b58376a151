package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/redis/go-redis/v9"
)

// Tenant is a tenant's state at one moment. An unused tenant has the zero state.
type Tenant struct {
	Name     string   `json:"-"`
	Now      Position `json:"-"` // by the store's clock
	Created  Position `json:"created"`
	Version  Position `json:"version"` // changes with any of its subscriptions
	Backlog  int64    `json:"backlog"` // bytes of undelivered events
	Accepted int64    `json:"accepted"`

	Erased      Position `json:"erased"`   // events up to here are erased, or about to be
	Expired     Place    `json:"expired"`  // the last place that has expired
	Archived    Place    `json:"archived"` // the last place that has left for the archive
	ArchivedIDs bool     `json:"named"`    // the archive holds ids that callers chose
	GreatestID  string   `json:"greatest"` // of those, by bytes; empty if it is not known

	Lanes []TenantLane `json:"-"` // by number
}

// TenantLane is a lane with its subscription's document, which is empty once deleted.
type TenantLane struct {
	Number   int
	Document string
	State    LaneState
}

// Lane returns the state of the lane with that number; one that is gone is Deleted.
func (t *Tenant) Lane(number int) LaneState {
	if i, found := slices.BinarySearchFunc(t.Lanes, number, func(l TenantLane, n int) int { return cmp.Compare(l.Number, n) }); found {
		return t.Lanes[i].State
	}
	return LaneState{Status: Deleted}
}

// MayHaveArchived reports whether the archive could hold an event with this caller's id.
func (t *Tenant) MayHaveArchived(id string) bool {
	return t.ArchivedIDs && (t.GreatestID == "" || id <= t.GreatestID)
}

// Tenant reads a tenant without its lanes.
func (s *Store) Tenant(ctx context.Context, name string) (*Tenant, error) {
	return s.readTenant(ctx, name, newArguments(name))
}

// TenantWithLanes reads a tenant and its lanes.
func (s *Store) TenantWithLanes(ctx context.Context, name string) (*Tenant, error) {
	return s.readTenant(ctx, name, newArguments(name, "lanes"))
}

func (s *Store) readTenant(ctx context.Context, name string, args arguments) (*Tenant, error) {
	rows, err := s.PartitionOf(name).read(ctx, readTenantScript, args)
	if err != nil {
		return nil, err
	}
	t := &Tenant{Name: name, Now: Position(integer(rows[0]))}
	err = parseDocument(rows[1], t)
	for rows = rows[2:]; len(rows) > 0 && err == nil; rows = rows[3:] {
		lane := TenantLane{Number: int(integer(rows[0])), Document: rows[1]}
		err = parseDocument(rows[2], &lane.State)
		t.Lanes = append(t.Lanes, lane)
	}
	slices.SortFunc(t.Lanes, func(a, b TenantLane) int { return cmp.Compare(a.Number, b.Number) })
	return t, err
}

// TenantEntry is a tenant on the list of those in use.
type TenantEntry struct {
	Name    string
	Created Position
}

// Tenants returns up to limit tenants that were first used before the given
// position, newest first. A negative limit returns all.
func (s *Store) Tenants(ctx context.Context, before Position, limit int) ([]TenantEntry, error) {
	var entries []TenantEntry
	for _, p := range s.partitions {
		members, err := s.redis.ZRevRangeByScoreWithScores(ctx, p.root+"tenant-list",
			&redis.ZRangeBy{Min: "-inf", Max: "(" + before.String(), Count: int64(limit)}).Result()
		if err != nil {
			return nil, unavailable(err)
		}
		for _, member := range members {
			entries = append(entries, TenantEntry{member.Member.(string), Position(member.Score)})
		}
	}
	slices.SortFunc(entries, func(a, b TenantEntry) int { return cmp.Compare(b.Created, a.Created) })
	if limit >= 0 && len(entries) > limit {
		entries = entries[:limit]
	}
	return entries, nil
}

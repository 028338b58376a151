package receiverkit

import (
	"context"
	"crypto/sha256"
	"sync"
	"time"
)

// DefaultMemoryCapacity is how many ids a Receiver remembers when it is given no Store.
const DefaultMemoryCapacity = 100_000

// MemoryStore is a Store for one process, which forgets everything at a restart. When it is full
// it forgets the oldest finished id, and never one that is being handled.
type MemoryStore struct {
	mu       sync.Mutex
	running  map[string]lease
	finished map[keyHash]struct{}
	byAge    []keyHash // the finished keys, oldest first
	capacity int
}

// keyHash makes the memory used independent of the ids that senders choose.
type keyHash [sha256.Size]byte

type lease struct {
	owner string
	until time.Time
}

// NewMemoryStore returns a store that remembers the last capacity ids, or DefaultMemoryCapacity
// if that is not positive.
func NewMemoryStore(capacity int) *MemoryStore {
	if capacity <= 0 {
		capacity = DefaultMemoryCapacity
	}
	return &MemoryStore{running: map[string]lease{}, finished: map[keyHash]struct{}{}, capacity: capacity}
}

// Claim implements Store.
func (s *MemoryStore) Claim(_ context.Context, claim Claim) error {
	hash, now := sha256.Sum256([]byte(claim.Key)), time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()

	if _, finished := s.finished[hash]; finished {
		return ErrDuplicate
	}
	if held := s.running[claim.Key]; held.owner != claim.Owner && now.Before(held.until) {
		return ErrInProgress
	}
	s.running[claim.Key] = lease{owner: claim.Owner, until: now.Add(claim.Lease)}
	return nil
}

// Finish implements Store.
func (s *MemoryStore) Finish(_ context.Context, claim Claim) error {
	hash := sha256.Sum256([]byte(claim.Key))
	s.mu.Lock()
	defer s.mu.Unlock()

	delete(s.running, claim.Key)
	if _, finished := s.finished[hash]; finished {
		return nil
	}
	if len(s.byAge) == s.capacity {
		delete(s.finished, s.byAge[0])
		s.byAge = s.byAge[1:]
	}
	s.finished[hash] = struct{}{}
	s.byAge = append(s.byAge, hash)
	return nil
}

// Release implements Store.
func (s *MemoryStore) Release(_ context.Context, claim Claim) error {
	s.mu.Lock()
	defer s.mu.Unlock()

	if s.running[claim.Key].owner == claim.Owner {
		delete(s.running, claim.Key)
	}
	return nil
}

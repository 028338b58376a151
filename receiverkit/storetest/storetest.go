// Package storetest is the conformance suite for a receiverkit.Store.
package storetest

import (
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pombo/pombo/receiverkit"
)

const (
	shortLease = 20 * time.Millisecond
	longLease  = time.Hour
	patience   = time.Minute
	copies     = 50
)

// Run checks a store. It uses random keys, so the store need not be empty.
func Run(t *testing.T, store receiverkit.Store) {
	for name, test := range map[string]func(suite){
		"a claimed key is in progress":      claimedIsInProgress,
		"a finished key is a duplicate":     finishedIsDuplicate,
		"a released key is free":            releasedIsFree,
		"only its owner releases a key":     onlyOwnerReleases,
		"a dead owner's lease runs out":     leaseRunsOut,
		"an owner can extend its lease":     ownerExtendsLease,
		"a finished key outlasts its lease": finishedOutlastsLease,
		"a late owner can still finish":     lateOwnerFinishes,
		"similar keys are distinct":         similarKeysAreDistinct,
		"one of many copies gets the claim": oneCopyWins,
	} {
		t.Run(name, func(t *testing.T) { test(suite{T: t, store: store, key: rand.Text()}) })
	}
}

func claimedIsInProgress(s suite) {
	s.claim(s.copy(longLease), nil)
	s.claim(s.copy(longLease), receiverkit.ErrInProgress)
}

func finishedIsDuplicate(s suite) {
	first := s.claim(s.copy(longLease), nil)
	s.finish(first)
	s.finish(first)
	s.release(first)
	s.claim(first, receiverkit.ErrDuplicate)
	s.claim(s.copy(longLease), receiverkit.ErrDuplicate)
}

func releasedIsFree(s suite) {
	s.release(s.claim(s.copy(longLease), nil))
	s.claim(s.copy(longLease), nil)
}

func onlyOwnerReleases(s suite) {
	s.claim(s.copy(longLease), nil)
	s.release(s.copy(longLease))
	s.claim(s.copy(longLease), receiverkit.ErrInProgress)
}

func leaseRunsOut(s suite) {
	dead := s.claim(s.copy(shortLease), nil)
	s.awaitClaim(s.copy(longLease))
	s.claim(dead, receiverkit.ErrInProgress)
}

func ownerExtendsLease(s suite) {
	owner := s.claim(s.copy(shortLease), nil)
	owner.Lease = longLease
	s.claim(owner, nil)
	s.outlastShortLease()
	s.claim(s.copy(longLease), receiverkit.ErrInProgress)
}

func finishedOutlastsLease(s suite) {
	s.finish(s.claim(s.copy(shortLease), nil))
	s.outlastShortLease()
	s.claim(s.copy(longLease), receiverkit.ErrDuplicate)
}

func lateOwnerFinishes(s suite) {
	late := s.claim(s.copy(shortLease), nil)
	successor := s.awaitClaim(s.copy(longLease))
	s.finish(late)
	s.release(successor)
	s.claim(s.copy(longLease), receiverkit.ErrDuplicate)
}

func similarKeysAreDistinct(s suite) {
	base, long := s.key, strings.Repeat("%2F", 512)
	for _, suffix := range []string{"", "a", "A", "%", "_", "*", "'", "{a}", long + "1", long + "2"} {
		s.key = base + suffix
		s.finish(s.claim(s.copy(longLease), nil))
	}
}

func oneCopyWins(s suite) {
	var winners atomic.Int32
	var racing sync.WaitGroup
	for range copies {
		racing.Go(func() {
			if err := s.store.Claim(s.Context(), s.copy(longLease)); err == nil {
				winners.Add(1)
			} else if !errors.Is(err, receiverkit.ErrInProgress) {
				s.Errorf("Claim: %v", err)
			}
		})
	}
	racing.Wait()
	if winners.Load() != 1 {
		s.Errorf("%d of %d copies got the claim", winners.Load(), copies)
	}
}

// suite is one test, about one key.
type suite struct {
	*testing.T

	store receiverkit.Store
	key   string
}

func (s suite) copy(lease time.Duration) receiverkit.Claim {
	return receiverkit.Claim{Key: s.key, Owner: rand.Text(), Lease: lease}
}

func (s suite) claim(claim receiverkit.Claim, want error) receiverkit.Claim {
	s.Helper()
	s.expect("Claim", s.store.Claim(s.Context(), claim), want)
	return claim
}

func (s suite) finish(claim receiverkit.Claim) {
	s.Helper()
	s.expect("Finish", s.store.Finish(s.Context(), claim), nil)
}

func (s suite) release(claim receiverkit.Claim) {
	s.Helper()
	s.expect("Release", s.store.Release(s.Context(), claim), nil)
}

func (s suite) expect(call string, got, want error) {
	s.Helper()
	if !errors.Is(got, want) {
		s.Fatalf("%s: got %v, want %v", call, got, want)
	}
}

func (s suite) awaitClaim(claim receiverkit.Claim) receiverkit.Claim {
	s.Helper()
	for deadline := time.Now().Add(patience); ; <-time.After(shortLease / 4) {
		err := s.store.Claim(s.Context(), claim)
		if !errors.Is(err, receiverkit.ErrInProgress) || time.Now().After(deadline) {
			s.expect("Claim after a lease has run out", err, nil)
			return claim
		}
	}
}

// outlastShortLease returns once a short lease has run out by the store's own clock.
func (s suite) outlastShortLease() {
	s.Helper()
	s.key = rand.Text()
	s.claim(s.copy(shortLease), nil)
	s.awaitClaim(s.copy(longLease))
}

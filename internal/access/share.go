package access

import (
	"context"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/pombo/pombo/internal/problem"
)

// What a request takes of a tenant's rate. A test makes pombo send a request
// outside the subscription's window.
const (
	RequestCost = 1
	TestCost    = 20
)

// The rate alone does not bound memory or time: one request may build a page of 16 MiB, and another
// poll the database for 30 seconds. So the number of requests at once is limited too.
const (
	MostOpen    = 100 // of one tenant's requests on a node
	mostWorking = 4   // of those; the others wait
)

// A share is what one tenant's tokens may take of this node.
type share struct {
	rate          *rate.Limiter
	open, working *semaphore.Weighted
}

// shareOf returns nil for a caller with no limits.
func (a *Access) shareOf(caller Caller) *share {
	if caller.Role != Tenant || a.tokenRate == 0 {
		return nil
	}
	if known, ok := a.shares.Get(caller.Tenant); ok {
		return known
	}
	made := &share{
		rate: rate.NewLimiter(rate.Limit(a.tokenRate), max(2*int(a.tokenRate), TestCost)),
		open: semaphore.NewWeighted(MostOpen), working: semaphore.NewWeighted(mostWorking),
	}
	if first, ok, _ := a.shares.PeekOrAdd(caller.Tenant, made); ok {
		return first
	}
	return made
}

// Spend returns an error if the caller is a tenant that is past its rate.
func (a *Access) Spend(caller Caller, cost int) error {
	if s := a.shareOf(caller); s != nil && !s.rate.AllowN(time.Now(), cost) {
		return problem.Later(http.StatusTooManyRequests, time.Second,
			"a tenant's tokens may make %g requests a second, and a test counts as %d; slow down", a.tokenRate, TestCost)
	}
	return nil
}

// A Turn is a request's place among those of its tenant that the node works on.
// The zero Turn, which a key gets, holds nothing.
type Turn struct{ share *share }

// Begin spends a request of the caller's rate and waits for its turn, which must be ended.
func (a *Access) Begin(ctx context.Context, caller Caller) (Turn, error) {
	s := a.shareOf(caller)
	if err := a.Spend(caller, RequestCost); err != nil || s == nil {
		return Turn{}, err
	}
	if !s.open.TryAcquire(1) {
		return Turn{}, problem.Later(http.StatusTooManyRequests, time.Second,
			"a tenant's tokens may have %d requests open at once, long polls among them; wait for one to end", MostOpen)
	}
	if err := s.working.Acquire(ctx, 1); err != nil {
		s.open.Release(1)
		return Turn{}, err
	}
	return Turn{s}, nil
}

// Yield lets the tenant's other requests work while this one only waits.
func (t Turn) Yield(wait func()) {
	if t.share != nil {
		t.share.working.Release(1)
		defer t.share.working.Acquire(context.Background(), 1) //nolint:errcheck // fails only when its context ends
	}
	wait()
}

// End gives the turn up.
func (t Turn) End() {
	if t.share != nil {
		t.share.working.Release(1)
		t.share.open.Release(1)
	}
}

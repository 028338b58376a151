package delivery

import (
	"errors"
	"net/http"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/sony/gobreaker/v2"

	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/store"
)

// What a failed attempt says of its endpoint.
var (
	errEndpoint = errors.New("the endpoint is failing")
	errEvent    = errors.New("only this delivery has failed")
)

// healthOf counts 401, 403 and 404 against the endpoint, though they are final,
// so that a bad deploy does not burn the backlog.
func healthOf(reply outbound.Reply, retryStatuses []int) error {
	switch status := reply.Status; {
	case status/100 == 2:
		return nil
	case isRetryable(reply, retryStatuses), status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusNotFound:
		return errEndpoint
	default:
		return errEvent
	}
}

// breakers decide when a subscription's breaker opens. The hold, the probes and
// the closing live in the store, so that every node and a restart respect them.
// Only a subscription whose last attempt failed has an entry.
type breakers struct {
	settings gobreaker.Settings
	mutex    sync.Mutex
	failing  *simplelru.LRU[breakerKey, *gobreaker.TwoStepCircuitBreaker[struct{}]]
}

// The version makes an edited or resumed subscription start afresh.
type breakerKey struct {
	lane    store.Lane
	version store.Position
}

func newBreakers(threshold uint32) *breakers {
	b := &breakers{settings: gobreaker.Settings{
		ReadyToTrip: func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= threshold },
		IsExcluded:  func(err error) bool { return errors.Is(err, errEvent) },
	}}
	b.failing, _ = simplelru.NewLRU[breakerKey, *gobreaker.TwoStepCircuitBreaker[struct{}]](100_000, nil) // fails only on a size below one
	return b
}

// note counts an attempt, and reports whether it opens the breaker.
func (b *breakers) note(claim *store.Claim, health error) (trip bool) {
	key := breakerKey{claim.Lane, claim.Version}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if health == nil {
		b.failing.Remove(key)
		return false
	}
	breaker, known := b.failing.Get(key)
	if !known {
		breaker = gobreaker.NewTwoStepCircuitBreaker[struct{}](b.settings)
		b.failing.Add(key, breaker)
	}
	if done, err := breaker.Allow(); err == nil {
		done(health)
	}
	return breaker.State() == gobreaker.StateOpen && b.failing.Remove(key)
}

package receiverkit

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/pombo/pombo/receiverkit/internal/attempt" //nolint:depguard // part of receiverkit, and standard library only
)

// SilenceAlarm notices that webhooks have stopped reaching this process, which no error shows.
// The zero value is ready: give its Observe to a Receiver, and run Watch.
type SilenceAlarm struct {
	lastHeard atomic.Pointer[time.Time]
}

// Observe notes a webhook's arrival. Refused requests do not count, since a wrong secret is one
// cause of silence; nor do events from the feed, which would hide it.
func (a *SilenceAlarm) Observe(result Result) {
	if result.Event.ID != "" && !result.FromFeed {
		a.lastHeard.Store(new(time.Now()))
	}
}

// Watch calls ring when no webhook has arrived for limit, and again after each further limit,
// until ctx ends. It panics if limit is not positive.
func (a *SilenceAlarm) Watch(ctx context.Context, limit time.Duration, ring func(silentFor time.Duration)) {
	if limit <= 0 {
		panic("receiverkit: the limit of a SilenceAlarm must be positive")
	}
	a.lastHeard.Store(new(time.Now()))
	for wait := limit; attempt.Pause(ctx, wait); {
		silentFor := time.Since(*a.lastHeard.Load())
		if wait = limit - silentFor; wait <= 0 {
			ring(silentFor)
			wait = limit
		}
	}
}

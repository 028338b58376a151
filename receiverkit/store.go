package receiverkit

import (
	"context"
	"errors"
	"time"
)

// What a Store, or a Handler that deduplicates for itself, says in place of doing the work.
var (
	ErrDuplicate   = errors.New("the event was handled before")
	ErrInProgress  = errors.New("another copy of the event is being handled")
	ErrUnavailable = errors.New("the store is unavailable")
)

// DefaultRetention is how long the Redis and SQL stores remember an id: well past the three days
// that Stripe retries for, and the week in which pombo can replay.
const DefaultRetention = 30 * 24 * time.Hour

// Claim is one copy's right to handle an event.
type Claim struct {
	Key   string        // the event's Key
	Owner string        // random, and different for every copy
	Lease time.Duration // how long the claim outlives an owner that crashed
}

// Store remembers which events are being handled and which are finished. The storetest package
// checks an implementation.
type Store interface {
	// Claim takes the key, or extends the lease if the owner has it already. It returns
	// ErrDuplicate if the key is finished, and ErrInProgress while another owner's lease lasts.
	Claim(ctx context.Context, claim Claim) error

	// Finish marks the key as finished, whoever has it now.
	Finish(ctx context.Context, claim Claim) error

	// Release frees the key for another copy, unless it is finished or has another owner.
	Release(ctx context.Context, claim Claim) error
}

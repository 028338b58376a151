package receiverkit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/pombo/pombo/receiverkit/internal/attempt" //nolint:depguard // part of receiverkit, and standard library only
)

const (
	// claimLease is how long an event waits after its process died. A live process renews it.
	claimLease   = 30 * time.Second
	storeTimeout = 5 * time.Second
)

// process runs handle unless another copy of the event is finished or running.
func (r *Receiver) process(ctx context.Context, event Event, handle Handler) Result {
	work := func(ctx context.Context) error { return handle(ctx, event) }
	if r.options.HandlerDeduplicates {
		return resultOf(event, attempt.Run(ctx, r.options.Timeout, work))
	}

	claim := Claim{Key: event.Key(), Owner: rand.Text(), Lease: claimLease}
	if err := r.claim(ctx, claim); err != nil {
		return resultOf(event, err)
	}
	held, letGo := attempt.Hold(ctx, claim.Lease, func(ctx context.Context) (lost bool) {
		return errors.Is(r.claim(ctx, claim), ErrInProgress)
	})
	result := resultOf(event, attempt.Run(held, r.options.Timeout, work))
	letGo()
	r.settle(ctx, claim, result.Outcome)
	return result
}

func (r *Receiver) claim(ctx context.Context, claim Claim) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()

	err := r.options.Store.Claim(ctx, claim)
	if err == nil || errors.Is(err, ErrDuplicate) || errors.Is(err, ErrInProgress) || errors.Is(err, ErrUnavailable) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

// settle records an outcome in the Store, and only logs a failure to do so. If the work succeeded,
// that failure makes a duplicate possible, but asking the sender to retry would make one certain.
func (r *Receiver) settle(ctx context.Context, claim Claim, outcome Outcome) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()

	record := r.options.Store.Release
	if outcome == Handled || outcome == Duplicate {
		record = r.options.Store.Finish
	}
	if err := record(ctx, claim); err != nil {
		r.options.Logger.ErrorContext(ctx, "webhook outcome not recorded", "key", claim.Key, "outcome", outcome, "error", err)
	}
}

// Package attempt runs a user's handler under a time limit and a lease.
package attempt

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"
)

// renewalsPerLease lets a lease survive one renewal that fails.
const renewalsPerLease = 3

var errLeaseLost = errors.New("another process has taken the event over")

// Run calls work with a context that ends after timeout, and turns a panic into an error.
func Run(ctx context.Context, timeout time.Duration, work func(context.Context) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
	}()
	return work(ctx)
}

// Hold keeps a lease alive by calling renew. The context it returns ends if renew finds the lease
// lost. No renewal is under way once letGo has returned.
func Hold(ctx context.Context, lease time.Duration, renew func(context.Context) (lost bool)) (held context.Context, letGo func()) {
	held, cancel := context.WithCancelCause(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for Pause(held, lease/renewalsPerLease) {
			if renew(held) {
				cancel(errLeaseLost)
			}
		}
	}()
	return held, func() {
		cancel(nil)
		<-stopped
	}
}

// Pause waits for d, and reports false if ctx ended first.
func Pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

package bench

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// each calls f for 0 to n-1 on that many goroutines, each of which stops at its
// first error. It returns one of the errors.
func each(n, goroutines int, f func(int) error) error {
	var next atomic.Int64
	var wg sync.WaitGroup
	errs := make([]error, goroutines)
	for g := range goroutines {
		wg.Go(func() {
			for errs[g] == nil {
				i := int(next.Add(1)) - 1
				if i >= n {
					return
				}
				errs[g] = f(i)
			}
		})
	}
	wg.Wait()
	return cmp.Or(errs...)
}

// sleep returns early if ctx ends.
func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

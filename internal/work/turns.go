package work

import (
	"context"
	"runtime"
	"sync"
	"time"
)

// slice is how long a heavy run keeps its slot before the next one has a turn.
const slice = 500 * time.Microsecond

// A semaphore serves those who wait in the order that they came.
type semaphore chan struct{}

func (s semaphore) acquire(ctx context.Context) error {
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s semaphore) release() { <-s }

// These belong to the process, because its cores and its memory do.
var (
	// slots leaves half of the cores to cheap work.
	slots = make(semaphore, max(1, runtime.GOMAXPROCS(0)/2))
	// largeRuns bounds the runs that hold much memory, which they keep between slices.
	largeRuns = make(semaphore, cap(slots)+1)

	gatesMutex sync.Mutex
	gates      = map[string]*gate{}
)

// A gate lets only as many of a tenant's runs compete as there are slots. The
// queue for slots therefore goes round the tenants, however many runs each has.
type gate struct {
	semaphore
	users int
}

// A turn is what a heavy run holds. It acquires in the order gate, largeRuns,
// slot, and never waits while it has a slot, so runs cannot deadlock.
type turn struct {
	tenant                   string
	gate                     *gate
	admitted, large, running bool
	since                    time.Time
}

// keep returns once the run may go on computing.
func (t *turn) keep(ctx context.Context, large bool, now time.Time) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	grows := large && !t.large
	if t.running {
		if !grows && now.Sub(t.since) < slice {
			return nil
		}
		slots.release()
		t.running = false
		runtime.Gosched() // on one core, this is what lets cheap work through
	}
	if !t.admitted {
		t.join()
		if err := t.gate.acquire(ctx); err != nil {
			return err
		}
		t.admitted = true
	}
	if grows {
		if err := largeRuns.acquire(ctx); err != nil {
			return err
		}
		t.large = true
	}
	if err := slots.acquire(ctx); err != nil {
		return err
	}
	t.running, t.since = true, time.Now()
	return nil
}

func (t *turn) join() {
	gatesMutex.Lock()
	defer gatesMutex.Unlock()
	if t.gate = gates[t.tenant]; t.gate == nil {
		t.gate = &gate{semaphore: make(semaphore, cap(slots))}
		gates[t.tenant] = t.gate
	}
	t.gate.users++
}

func (t *turn) end() {
	if t.gate == nil {
		return
	}
	if t.running {
		slots.release()
	}
	if t.large {
		largeRuns.release()
	}
	if t.admitted {
		t.gate.release()
	}
	gatesMutex.Lock()
	defer gatesMutex.Unlock()
	if t.gate.users--; t.gate.users == 0 {
		delete(gates, t.tenant)
	}
}

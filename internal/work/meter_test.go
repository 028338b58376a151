package work

import (
	"context"
	"errors"
	"math"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
)

var unlimited = Budget{math.MaxInt64, math.MaxInt64}

func TestARunStopsAtItsBudget(t *testing.T) {
	var m Meter
	for _, c := range []struct {
		compute func()
		want    error
	}{
		{func() { m.Spend(100); m.Pace(Millisecond); m.Hold(100); m.Release(0); m.Hold(100) }, nil},
		{func() { m.Spend(100); m.Spend(1) }, ErrWork},
		{func() { m.Hold(100); m.Hold(1) }, ErrMemory},
	} {
		if err := m.Run(t.Context(), "acme", Budget{100, 100}, c.compute); !errors.Is(err, c.want) {
			t.Errorf("got %v, want %v", err, c.want)
		}
	}
}

// hog starts endless runs, and returns once they are all waiting or running.
// The test's end stops them through their context.
func hog(t *testing.T, tenant string, runs int, step func(*Meter)) {
	var all sync.WaitGroup
	t.Cleanup(all.Wait)
	for range runs {
		all.Go(func() {
			var m Meter
			err := m.Run(t.Context(), tenant, unlimited, func() {
				for {
					m.Spend(Millisecond)
					step(&m)
				}
			})
			if !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
		})
	}
	for users := 0; users < runs; runtime.Gosched() {
		gatesMutex.Lock()
		if g := gates[tenant]; g != nil {
			users = g.users
		}
		gatesMutex.Unlock()
	}
}

func TestCheapWorkNeedsNoSlotAndHeavyWorkWaitsUntilItsContextEnds(t *testing.T) {
	hog(t, "busy", cap(slots), func(*Meter) { <-t.Context().Done() })
	for len(slots) < cap(slots) {
		runtime.Gosched()
	}
	var m Meter
	if err := m.Run(t.Context(), "busy", unlimited, func() { m.Spend(freePerMeter) }); err != nil {
		t.Fatal(err)
	}
	// The event's allowance is now used up, so a run that is cheap alone has to wait.
	ctx, cancel := context.WithCancel(t.Context())
	err := m.Run(ctx, "quiet", unlimited, func() {
		go cancel()
		m.Spend(2 * freePerRun)
		t.Error("it ran without a slot")
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestATenantGetsTurnsBesideEndlessRunsOfAnother(t *testing.T) {
	var mutex sync.Mutex
	started := map[*Meter]bool{}
	hog(t, "busy", 100+cap(slots), func(m *Meter) {
		mutex.Lock()
		defer mutex.Unlock()
		started[m] = true
	})
	var m Meter
	if err := m.Run(t.Context(), "quiet", unlimited, func() { m.Spend(Millisecond) }); err != nil {
		t.Fatal(err)
	}
	mutex.Lock()
	defer mutex.Unlock()
	if len(started) > cap(slots) {
		t.Errorf("%d runs of one tenant competed for %d slots", len(started), cap(slots))
	}
}

func TestOnlyAFewRunsHoldMuchMemoryAtOnce(t *testing.T) {
	var holding atomic.Int64
	var all sync.WaitGroup
	for i := range 4 * cap(largeRuns) {
		all.Go(func() {
			var m Meter
			err := m.Run(t.Context(), strconv.Itoa(i), unlimited, func() {
				m.Hold(2 * freeMemory)
				defer holding.Add(-1)
				if now := holding.Add(1); now > int64(cap(largeRuns)) {
					t.Errorf("%d runs hold much memory", now)
				}
				for range 100_000 {
					m.Spend(Millisecond)
				}
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if len(gates)+len(slots)+len(largeRuns) > 0 {
		t.Errorf("%d gates, %d slots and %d large runs are left", len(gates), len(slots), len(largeRuns))
	}
}

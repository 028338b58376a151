package schedule

import (
	"slices"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

func inBatches(size int, wait time.Duration) (settings subscriptions.Settings) {
	settings.Batch = subscriptions.Batch{MaxEvents: size, MaxWait: input.Duration(wait)}
	return settings
}

func (b *bench) wantBatches(want ...int) {
	b.t.Helper()
	var sizes []int
	for started := b.start(); len(started) > 0; {
		size := len(b.requestOf[started[0]].flights)
		sizes, started = append(sizes, size), started[size:]
	}
	if !slices.Equal(sizes, want) {
		b.t.Fatalf("started batches of %v, want %v", sizes, want)
	}
}

func TestABatchGoesWhenItIsFullOrHasWaited(t *testing.T) {
	onFakeClock(t, inBatches(3, time.Second), func(b *bench) {
		b.last = now() - 4
		b.publishMany(2)
		b.wantBatches()
		b.publishMany(2)
		b.wantBatches(3)
		b.wantResumeIn(time.Second)
		b.wantBatches(1)
	})
}

func TestABatchTakesOneSlotAndOneToken(t *testing.T) {
	settings := inBatches(10, 0)
	settings.MaxInFlight, settings.RateLimit = 2, 3
	onFakeClock(t, settings, func(b *bench) {
		b.sub.CreatedAt = time.Now()
		b.publishMany(50)
		b.wantBatches(10, 10)
		b.end(delivered, 1, 11)
		b.wantBatches(10)
	})
}

func TestRetriesGoInSmallerBatchesAndA413HalvesThem(t *testing.T) {
	onFakeClock(t, inBatches(30, 0), func(b *bench) {
		b.publishMany(7)
		b.wantBatches(7)
		b.end(endpointFailed, 1)
		time.Sleep(24 * time.Hour)
		b.reread()
		b.wantBatches(3, 3, 1)
		b.end(delivered, 1, 4, 7)

		b.publishMany(30)
		b.wantBatches(30)
		b.end(Outcome{Verdict: EventFailed, TooLarge: true}, b.last)
		b.wantBatches(15, 15)
	})
}

func TestABatchStaysWithinItsBytes(t *testing.T) {
	onFakeClock(t, inBatches(10, 0), func(b *bench) {
		b.publishMany(4)
		for position, size := range map[webhook.Position]int{1: 2 * BatchBytes, 2: BatchBytes / 3, 3: BatchBytes / 3, 4: BatchBytes / 3} {
			b.row(position).Size = size
		}
		b.reread()
		b.wantBatches(1, 2, 1)
	})
}

func TestABatchGrowsBackAfterA413(t *testing.T) {
	onFakeClock(t, inBatches(8, 0), func(b *bench) {
		for _, size := range []int{8, 4} {
			b.pending = nil
			b.reread()
			b.publishMany(size)
			b.wantBatches(size)
			b.end(Outcome{Verdict: EventFailed, TooLarge: true}, b.last)
		}
		b.wantBatches(2, 2)
		b.end(delivered, b.last-2, b.last)
		for _, size := range []int{2, 4, 8, 8} {
			b.publishMany(size + 1)
			b.wantBatches(size, 1)
			time.Sleep(time.Minute) // on the fake clock
			b.end(delivered, b.last-1, b.last)
		}
	})
}

func TestAProbeOfAnOrderedBatchIsTheFirstOfItsKey(t *testing.T) {
	settings := inBatches(10, 0)
	settings.Ordered = true
	onFakeClock(t, settings, func(b *bench) {
		for key := range int64(testPolicy.BreakerThreshold) {
			b.publish(100 + key)
			b.wantStarts(b.last)
			b.end(endpointFailed, b.last)
		}
		first := b.last + 1
		b.publish(7, 7, 7)
		b.wantStarts(first)
		b.end(delivered, first)
		b.wantStarts(first+1, first+2)
	})
}

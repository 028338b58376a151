package batch

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestAGroupIsWhatWaitsUpToItsWeight(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	q := NewQueue(6, 5, func(weight int) int { return weight })
	for _, item := range []int{1, 2, 2, 9, 1, 1} {
		q.Offer(item)
	}
	if q.Offer(1) {
		t.Fatal("a full queue took another item")
	}
	var groups string
	q.Run(ctx, func(_ context.Context, group []int) {
		if groups += fmt.Sprint(group); len(q.items) == 0 {
			stop()
		}
	})
	if want := "[1 2 2][9][1 1]"; groups != want {
		t.Fatalf("got %s, want %s", groups, want)
	}
}

func TestAGroupWaitsForMostOfTheLastOnesCallers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := NewQueue(10, 100, func(int) int { return 1 })
		q.Patience = time.Second
		sizes := make(chan int, 10)
		offer := func(count int) {
			for range count {
				q.Offer(0)
			}
		}
		offer(8)
		go q.Run(t.Context(), func(_ context.Context, group []int) { sizes <- len(group) })
		started := time.Now()
		for _, step := range []struct {
			offers, size int
			waited       time.Duration
		}{{0, 8, 0}, {6, 6, 0}, {1, 1, time.Second}, {1, 1, time.Second}} {
			synctest.Wait()
			offer(step.offers)
			if size := <-sizes; size != step.size || time.Since(started) != step.waited {
				t.Fatalf("%+v: got a group of %d after %v", step, size, time.Since(started))
			}
		}
	})
}

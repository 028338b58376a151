package batch

import (
	"context"
	"fmt"
	"testing"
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

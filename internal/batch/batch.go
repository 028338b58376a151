// Package batch groups work that arrives together, so that it shares one round
// trip and one fsync.
package batch

import (
	"context"
	"time"
)

// Queue holds items until Run takes them.
type Queue[T any] struct {
	// Patience is how long a group may wait for most of the callers of the last one to come
	// back. A lone caller never waits. With zero, a group is whatever is waiting.
	Patience time.Duration

	items  chan T
	most   int
	weight func(T) int
}

// NewQueue returns a queue of the given capacity, whose groups stop growing
// once their items weigh most.
func NewQueue[T any](capacity, most int, weight func(T) int) *Queue[T] {
	return &Queue[T]{items: make(chan T, capacity), most: most, weight: weight}
}

// Offer adds an item, unless the queue is full.
func (q *Queue[T]) Offer(item T) bool {
	select {
	case q.items <- item:
		return true
	default:
		return false
	}
}

// Run hands one group after another to handle, until ctx has ended and nothing is
// waiting. handle must not keep the slice.
func (q *Queue[T]) Run(ctx context.Context, handle func(context.Context, []T)) {
	var group []T
	for expected := 0; ; {
		select {
		case <-ctx.Done():
			if len(q.items) == 0 {
				return
			}
		case first := <-q.items:
			group = q.gather(append(group[:0], first), expected)
			handle(ctx, group)
			expected = (len(group) + len(q.items)) * 3 / 4
			clear(group)
		}
	}
}

// gather adds what is waiting to a group and, within Patience, what it takes to reach the expected size.
func (q *Queue[T]) gather(group []T, expected int) []T {
	var timeout <-chan time.Time
	for weight := q.weight(group[0]); weight < q.most && (len(q.items) > 0 || len(group) < expected && q.Patience > 0); {
		if timeout == nil && len(q.items) == 0 {
			timeout = time.After(q.Patience)
		}
		select {
		case item := <-q.items:
			group, weight = append(group, item), weight+q.weight(item)
		case <-timeout:
			return group
		}
	}
	return group
}

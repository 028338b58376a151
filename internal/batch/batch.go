// Package batch groups work that arrives together, so that it shares one round
// trip and one fsync. It has no timer: a group is whatever is waiting.
package batch

import "context"

// Queue holds items until Run takes them.
type Queue[T any] struct {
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
	for {
		select {
		case <-ctx.Done():
			if len(q.items) == 0 {
				return
			}
		case first := <-q.items:
			group = append(group[:0], first)
			for weight := q.weight(first); weight < q.most && len(q.items) > 0; {
				item := <-q.items
				group, weight = append(group, item), weight+q.weight(item)
			}
			handle(ctx, group)
			clear(group)
		}
	}
}

package input

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pombo/pombo/internal/problem"
)

// Limits on a page of a list.
const (
	DefaultPage = 50
	MaxPage     = 250
)

// ErrCursor refuses a cursor that no list gave out.
var ErrCursor = problem.Invalid("cursor: is not one of this list's; pass next_cursor back unchanged")

// Paging asks for one page of a list.
type Paging struct {
	Cursor string
	Limit  int // DefaultPage when zero
}

// Size returns the number of items asked for, or an error if that is over most.
func (p Paging) Size(most int) (int, error) {
	if p.Limit < 0 || p.Limit > most {
		return 0, problem.Invalid("limit: must be 1 to %d", most)
	}
	return cmp.Or(p.Limit, DefaultPage), nil
}

// Page is one page of a list. NextCursor is nil on the last one.
type Page[T any] struct {
	Data       []T     `json:"data"`
	NextCursor *string `json:"next_cursor"`
}

// Cut makes a page of the first size items; any more mean that another page follows.
func Cut[T any](items []T, size int, cursorOf func(T) string) Page[T] {
	if len(items) <= size {
		return Page[T]{Data: items}
	}
	return Page[T]{Data: items[:size], NextCursor: new(cursorOf(items[size-1]))}
}

// cursorMark tells a cursor from any other text, which would pass for a place in the list.
const cursorMark = "after_"

// PageOf pages through a list that fits in memory, highest cursor first.
func PageOf[T any](items []T, paging Paging, cursorOf func(T) string) (Page[T], error) {
	size, err := paging.Size(MaxPage)
	if err != nil {
		return Page[T]{}, err
	}
	last, marked := strings.CutPrefix(paging.Cursor, cursorMark)
	if paging.Cursor != "" && !marked {
		return Page[T]{}, ErrCursor
	}
	rest := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return marked && cursorOf(item) >= last })
	slices.SortFunc(rest, func(a, b T) int { return cmp.Compare(cursorOf(b), cursorOf(a)) })
	return Cut(rest, size, func(item T) string { return cursorMark + cursorOf(item) }), nil
}

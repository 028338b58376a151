package client

import (
	"context"
	"iter"
	"maps"
	"net/url"
	"strconv"
	"time"
)

// query holds a request's parameters. Empty ones are left out.
type query map[string]string

func (q query) String() string {
	values := url.Values{}
	for name, value := range q {
		if value != "" {
			values.Set(name, value)
		}
	}
	if len(values) == 0 {
		return ""
	}
	return "?" + values.Encode()
}

func timeParameter(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}

func countParameter(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

type page[T any] struct {
	Data       []T    `json:"data"`
	NextCursor string `json:"next_cursor"`
}

// list yields a list's items, and fetches each page when it is reached. An error ends it.
func list[T any](ctx context.Context, c *Client, p path, filter query) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		q := query{}
		maps.Copy(q, filter)
		for {
			next, err := call[page[T]](ctx, c, get(p, q))
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range next.Data {
				if !yield(item, nil) {
					return
				}
			}
			if q["cursor"] = next.NextCursor; next.NextCursor == "" {
				return
			}
		}
	}
}

// Collect reads a whole list into a slice. With an error, it returns the items before it.
func Collect[T any](items iter.Seq2[T, error]) (all []T, err error) {
	for item, err := range items {
		if err != nil {
			return all, err
		}
		all = append(all, item)
	}
	return all, nil
}

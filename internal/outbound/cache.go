package outbound

import (
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// A cache holds a bounded number of values, and drops each once it has gone unused for its lifetime.
// The library's own expiring cache counts from insertion, and its goroutine never stops.
type cache[K comparable, V any] struct {
	entries  *lru.Cache[K, entry[V]]
	lifetime time.Duration
}

type entry[V any] struct {
	value  V
	expiry *time.Timer
}

func newCache[K comparable, V any](size int, lifetime time.Duration, dropped func(V)) *cache[K, V] {
	entries, _ := lru.NewWithEvict(size, func(_ K, e entry[V]) { // fails only for a size below 1
		e.expiry.Stop()
		dropped(e.value)
	})
	return &cache[K, V]{entries, lifetime}
}

func (c *cache[K, V]) get(key K) (V, bool) {
	e, ok := c.entries.Get(key)
	if ok {
		e.expiry.Reset(c.lifetime)
	}
	return e.value, ok
}

// add returns the value, or the one that another goroutine added first.
func (c *cache[K, V]) add(key K, value V) V {
	e := entry[V]{value, time.AfterFunc(c.lifetime, func() { c.entries.Remove(key) })}
	if first, found, _ := c.entries.PeekOrAdd(key, e); found {
		e.expiry.Stop()
		return first.value
	}
	return value
}

func (c *cache[K, V]) clear() { c.entries.Purge() }

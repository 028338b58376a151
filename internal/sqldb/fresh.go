package sqldb

import (
	"context"
	"sync"
	"time"
)

// Staleness is how old a Fresh value can be.
const Staleness = 100 * time.Millisecond

// Fresh is a value read from the database at most Staleness ago. A writer that calls
// Spread before it answers knows that every node has dropped the old value.
type Fresh[T any] struct {
	mutex sync.Mutex
	value T
	err   error
	read  time.Time
}

// Get returns the value, from read if it is too old. read gets the last value,
// and serves every caller that waits, so it outlives the first one's ctx.
func (f *Fresh[T]) Get(ctx context.Context, read func(ctx context.Context, last T) (T, error)) (T, error) {
	asked := time.Now()
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if asked.Sub(f.read) < Staleness {
		return f.value, f.err
	}
	started := time.Now()
	value, err := read(context.WithoutCancel(ctx), f.value)
	if f.read, f.err = started, err; err == nil {
		f.value = value
	} else {
		f.read = time.Now().Add(-Staleness) // the error answers those who waited, and no one later
	}
	return f.value, err
}

// Spread waits until no Fresh value can predate a write that has just been made.
func Spread() { time.Sleep(Staleness) }

package cli

import (
	"context"
	"iter"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/cli/eventfile"
)

const (
	batchBytes     = 2 << 20                // of data; a larger batch keeps the store from other tenants for long
	streamPatience = 200 * time.Millisecond // how long an event from a pipe waits for its batch to fill
)

// batch is the next events of a file, or the fault that ends it.
type batch struct {
	entries []eventfile.Entry
	err     error
}

type entryOrFault struct {
	entry eventfile.Entry
	err   error
}

// inBatches reads the next batch while the last is being published, until ctx ends. The events
// gathered before a fault are dropped, so a small file goes in whole or not at all. If the source
// is live, a batch goes without waiting to be full.
func inBatches(ctx context.Context, entries iter.Seq2[eventfile.Entry, error], live bool) <-chan batch {
	read, batches := make(chan entryOrFault), make(chan batch)
	go func() {
		defer close(read)
		for entry, err := range entries {
			if !send(ctx, read, entryOrFault{entry, err}) {
				return
			}
		}
	}()
	go func() {
		for more := true; more; {
			var next batch
			if next, more = gather(read, live); !send(ctx, batches, next) {
				return
			}
		}
		if ctx.Err() == nil { // or an interruption would pass for the file's end
			close(batches)
		}
	}()
	return batches
}

func gather(read <-chan entryOrFault, live bool) (next batch, more bool) {
	var patience <-chan time.Time
	for size := 0; len(next.entries) < client.MaxBatchEvents && size < batchBytes; {
		select {
		case <-patience:
			return next, true
		case got, open := <-read:
			switch {
			case !open:
				return next, false
			case got.err != nil:
				return batch{err: got.err}, false
			case live && patience == nil:
				patience = time.After(streamPatience)
			}
			next.entries, size = append(next.entries, got.entry), size+len(got.entry.Data)
		}
	}
	return next, true
}

// send reports whether value was taken before ctx ended.
func send[T any](ctx context.Context, to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}

package history

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/pombo/pombo/internal/redisx"
	"github.com/pombo/pombo/internal/store"
)

const (
	moveAt     = 0.5  // the share of Redis's memory from which finished events move at once
	slowAt     = 0.65 // and from which publishers wait for them to
	stepEvents = 2000
	stepBytes  = 8 << 20
	choreLease = 5 * time.Second
)

// A mover is this node's view of how a partition's events reach the archive.
type mover struct {
	fault  fault
	behind redisx.Fresh[bool]
}

// A fault is how the last use of the archive for one purpose ended.
type fault struct{ last atomic.Pointer[error] }

func (f *fault) set(err error) error {
	f.last.Store(&err)
	return err
}

func (f *fault) get() error {
	if err := f.last.Load(); err != nil {
		return *err
	}
	return nil
}

// Retire takes one step of removing a partition's finished events from Redis:
// those past the retention for good, and others to the archive. It reports
// whether there is more to do at once.
func (h *History) Retire(ctx context.Context, p *store.Partition) (more bool, err error) {
	oldest, err := p.OldestFinished(ctx)
	if err != nil {
		return false, err
	}
	moveAge := h.config.ArchiveAfter
	if p.Memory().Share() >= moveAt {
		moveAge = 0
	}
	expires, moves := oldest.Age >= h.config.Retention, h.config.Archive != nil && oldest.Age >= moveAge
	held := oldest.Count > 0 && (expires || moves)
	if held {
		held, err = p.Hold(ctx, "retire", choreLease)
	}
	if !held {
		return false, cmp.Or(err, h.movers[p.Number].fault.set(nil)) // no move of this node's is failing
	}

	if expires {
		more, err = expire(ctx, p, h.config.Retention)
	}
	if moves && !more && err == nil {
		more, err = h.move(ctx, p, moveAge)
	}
	if errors.Is(err, store.ErrStale) {
		return false, nil
	}
	return more && err == nil, err
}

func expire(ctx context.Context, p *store.Partition, age time.Duration) (more bool, err error) {
	finished, err := p.Finished(ctx, age, stepEvents, stepBytes, store.Parts{})
	if err != nil {
		return false, err
	}
	_, err = p.Retire(ctx, finished, store.Expired)
	return finished.Cut, err
}

// move makes events durable in the archive before they leave Redis.
func (h *History) move(ctx context.Context, p *store.Partition, age time.Duration) (more bool, err error) {
	finished, err := p.Finished(ctx, age, stepEvents, stepBytes, store.Whole)
	if err != nil {
		return false, err
	}
	if err := h.movers[p.Number].fault.set(h.config.Archive.Put(ctx, finished.Records)); err != nil {
		return false, err
	}
	stayed, err := p.Retire(ctx, finished, store.Archived)
	for _, record := range stayed {
		if record.Event.Erased { // perhaps after its data was read
			err = cmp.Or(err, h.eraseArchivedCopy(ctx, record.Event))
		}
	}
	if err == nil && age == 0 {
		err = h.store.MeasureMemory(ctx)
	}
	return finished.Cut, err
}

// ExpireArchive takes one step of removing events past the retention from the
// archive, and reports whether there is more to do.
func (h *History) ExpireArchive(ctx context.Context) (more bool, err error) {
	if h.config.Archive == nil {
		return false, nil
	}
	clock, err := h.store.Partitions()[0].OldestFinished(ctx)
	if err != nil {
		return false, err
	}
	var noteErr error
	removed, err := h.config.Archive.Expire(ctx, clock.Now.Add(-h.config.Retention), stepEvents/4, func(places map[string]store.Place) error {
		noteErr = h.store.NoteExpired(ctx, places)
		return noteErr
	})
	if noteErr != nil { // the store's fault, not the archive's
		return false, noteErr
	}
	return removed == stepEvents/4, h.expiryFault.set(err)
}

// ArchiveFault returns why this node cannot move events to the archive or
// expire them there, or nil.
func (h *History) ArchiveFault() error {
	err := h.expiryFault.get()
	for i := range h.movers {
		err = cmp.Or(err, h.movers[i].fault.get())
	}
	return err
}

// AwaitRoom slows a publisher down while the archive is what Redis waits for.
func (h *History) AwaitRoom(ctx context.Context, tenant string) {
	p := h.store.PartitionOf(tenant)
	for waited := 0; waited < 100 && h.config.Archive != nil && p.Memory().Share() >= slowAt; waited++ {
		if h.ArchiveFault() != nil || !h.isBehind(ctx, p) {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// isBehind asks the store, since the events may be another node's to move. A few
// that wait for the next step are no reason to slow anyone down.
func (h *History) isBehind(ctx context.Context, p *store.Partition) bool {
	behind, err := h.movers[p.Number].behind.Get(ctx, func(ctx context.Context, _ bool) (bool, error) {
		oldest, err := p.OldestFinished(ctx)
		return oldest.Count >= stepEvents || oldest.Age > time.Second, err
	})
	return behind && err == nil
}

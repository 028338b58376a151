package history

import (
	"context"
	"errors"
	"time"

	"github.com/pombo/pombo/internal/store"
)

const (
	moveAt     = 0.5  // the share of Redis's memory from which finished events move at once
	slowAt     = 0.65 // and from which publishers wait for them to
	stepEvents = 2000
	stepBytes  = 8 << 20
	choreLease = 5 * time.Second
)

// Retire takes one step of removing a partition's finished events from Redis:
// those past the retention for good, and others to the archive. It reports
// whether there is more to do at once.
func (h *History) Retire(ctx context.Context, p *store.Partition) (more bool, err error) {
	oldest, err := p.OldestFinished(ctx)
	if err != nil || oldest.Count == 0 {
		return false, err
	}
	why, age, parts := store.Expired, h.config.Retention, store.Parts{}
	if oldest.Age < age && h.config.Archive != nil {
		why, age, parts = store.Archived, h.config.ArchiveAfter, store.Whole
		if p.Memory().Share() >= moveAt {
			age = 0
		}
	}
	if oldest.Age < age {
		return false, nil
	}
	if held, err := p.Hold(ctx, "retire", choreLease); !held {
		return false, err
	}

	finished, err := p.Finished(ctx, age, stepEvents, stepBytes, parts)
	if err == nil && why == store.Archived {
		err = h.noteArchive(h.config.Archive.Put(ctx, finished.Records))
	}
	if err == nil {
		err = p.Retire(ctx, finished, why)
	}
	if err == nil && age == 0 {
		err = h.store.MeasureMemory(ctx)
	}
	if errors.Is(err, store.ErrStale) {
		return false, nil
	}
	return err == nil && finished.Cut, err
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
	removed, err := h.config.Archive.Expire(ctx, clock.Now.Add(-h.config.Retention), stepEvents/4, func(places map[string]store.Place) error {
		return h.store.NoteExpired(ctx, places)
	})
	return removed == stepEvents/4, err
}

func (h *History) noteArchive(err error) error {
	h.archiveErr.Store(&err)
	return err
}

// ArchiveFault returns why the last move to the archive failed, or nil.
func (h *History) ArchiveFault() error {
	if err := h.archiveErr.Load(); err != nil {
		return *err
	}
	return nil
}

// AwaitRoom slows a publisher down while the archive is what Redis waits for.
func (h *History) AwaitRoom(ctx context.Context, tenant string) {
	p := h.store.PartitionOf(tenant)
	for waited := 0; waited < 100 && h.config.Archive != nil && p.Memory().Share() >= slowAt; waited++ {
		if h.ArchiveFault() != nil || !p.HasFinished() {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(20 * time.Millisecond):
		}
	}
}

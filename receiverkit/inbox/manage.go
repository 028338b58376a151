package inbox

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/pombo/pombo/receiverkit"
)

const (
	defaultListLimit = 100
	pruneBatch       = 1000 // small enough that SQLite's write lock is soon free for a webhook
)

// The reasons that an id picks out no entry.
var (
	ErrNotFound  = errors.New("no such event in the inbox")
	ErrAmbiguous = errors.New("several events have that id")
)

// Filter narrows a list. The zero value lists the newest 100 entries.
type Filter struct {
	Status Status // any when empty
	After  *Entry // the last entry of the previous page
	Limit  int    // 100 when zero
}

// List returns a page of entries, newest first.
func (b *Inbox) List(ctx context.Context, filter Filter) ([]Entry, error) {
	before, beforeKey := int64(math.MaxInt64), ""
	if filter.After != nil {
		before, beforeKey = filter.After.ReceivedAt.UnixMicro(), filter.After.Key()
	}
	// Not one condition with OR, which would keep SQLite from using an index.
	hasStatus := `status = $1`
	if filter.Status == "" {
		hasStatus = `status <> $1`
	}
	return b.entries(ctx, `
		SELECT `+entryColumns+` FROM receiverkit_inbox
		WHERE `+hasStatus+` AND (received_at, key) < ($2, $3)
		ORDER BY received_at DESC, key DESC LIMIT $4`,
		filter.Status, before, beforeKey, cmp.Or(filter.Limit, defaultListLimit))
}

// Get returns the entry with an id. Where sources or tenants share an id, give the event's Key.
func (b *Inbox) Get(ctx context.Context, id string) (Entry, error) {
	// A key comes first, or a sender could hide an entry by using its key as an id.
	found, err := b.entries(ctx, `
		SELECT `+entryColumns+` FROM receiverkit_inbox WHERE key = $1 OR id = $1 ORDER BY key = $1 DESC, key LIMIT 2`, id)
	switch {
	case err != nil:
		return Entry{}, err
	case len(found) == 0:
		return Entry{}, fmt.Errorf("%w: %q", ErrNotFound, id)
	case len(found) > 1 && found[0].Key() != id:
		return Entry{}, fmt.Errorf("%w: give a key instead, such as %s or %s", ErrAmbiguous, found[0].Key(), found[1].Key())
	default:
		return found[0], nil
	}
}

// Reprocess makes an entry due now, with all its attempts ahead of it. It takes an id as Get does,
// and returns receiverkit.ErrInProgress while a worker has the entry.
//
// For an entry that is Done the store forgets the id, so an effect made with Once happens again.
func (b *Inbox) Reprocess(ctx context.Context, id string) error {
	entry, err := b.Get(ctx, id)
	if err != nil {
		return err
	}
	defer b.wakeWorker()
	return b.store.Transact(ctx, func(tx *sql.Tx) error {
		reset, err := rowsAffected(tx.ExecContext(ctx, `
			UPDATE receiverkit_inbox SET status = 'pending', running = FALSE, attempts = 0, due_at = $1
			WHERE key = $2 AND status = $3 AND NOT (running AND due_at > $1)`,
			time.Now().UnixMicro(), entry.Key(), entry.Status))
		switch {
		case err != nil:
			return fmt.Errorf("reprocess %s: %w", entry.Key(), err)
		case reset == 0:
			return receiverkit.ErrInProgress
		case entry.Status == Done:
			return b.store.Forget(ctx, tx, entry.Event)
		default:
			return nil
		}
	})
}

// Prune deletes the Done or Failed entries received before a time, and returns how many. The
// inbox then no longer recognises a copy of such an event as a duplicate.
func (b *Inbox) Prune(ctx context.Context, status Status, before time.Time) (int64, error) {
	if status != Done && status != Failed {
		return 0, fmt.Errorf("cannot prune %q entries: only done or failed ones", status)
	}
	var total int64
	for {
		deleted, err := rowsAffected(b.store.DB().ExecContext(ctx, `
			DELETE FROM receiverkit_inbox WHERE key IN (
				SELECT key FROM receiverkit_inbox WHERE status = $1 AND received_at < $2
				ORDER BY received_at LIMIT $3 `+b.skipLocked()+`)`,
			status, before.UnixMicro(), pruneBatch))
		total += deleted
		if err != nil || deleted < pruneBatch {
			return total, err
		}
	}
}

package inbox

import (
	"context"
	"database/sql"
	"time"

	"github.com/pombo/pombo/receiverkit/sqlstore"
)

// progress is what a worker writes back to the entry that it claimed.
type progress struct {
	status    Status
	attempts  int
	lastError string
	dueAt     time.Time // zero if the entry needs no worker again
}

// stillClaimed holds until a result is recorded, so that when a lease has run out under a live
// worker and two have the entry, only the first result counts.
const stillClaimed = `running AND key = $1 AND attempts = $2`

// claim leases the entry that has been due longest, if there is one.
func (b *Inbox) claim(ctx context.Context, lease time.Duration) (entry Entry, found bool, err error) {
	now := time.Now()
	claimed, err := b.entries(ctx, `
		UPDATE receiverkit_inbox SET running = TRUE, due_at = $1
		WHERE key = (SELECT key FROM receiverkit_inbox WHERE due_at <= $2 ORDER BY due_at LIMIT 1 `+b.skipLocked()+`)
		RETURNING `+entryColumns,
		now.Add(lease).UnixMicro(), now.UnixMicro())
	if err != nil || len(claimed) == 0 {
		return Entry{}, false, err
	}
	return claimed[0], true, nil
}

// skipLocked ends a SELECT whose rows no other process may change first. SQLite has one writer.
func (b *Inbox) skipLocked() string {
	if b.store.Dialect() == sqlstore.Postgres {
		return `FOR UPDATE SKIP LOCKED`
	}
	return ""
}

// renew returns errNoChange if the claim is lost.
func (b *Inbox) renew(ctx context.Context, claimed Entry, lease time.Duration) error {
	return b.change(ctx, `UPDATE receiverkit_inbox SET due_at = $3 WHERE `+stillClaimed,
		claimed.Key(), claimed.Attempts, time.Now().Add(lease).UnixMicro())
}

// record returns errNoChange if the claim is lost.
func (b *Inbox) record(ctx context.Context, claimed Entry, next progress) error {
	dueAt := sql.NullInt64{Int64: next.dueAt.UnixMicro(), Valid: !next.dueAt.IsZero()}
	return b.change(ctx, `
		UPDATE receiverkit_inbox SET running = FALSE, status = $3, attempts = $4, last_error = $5, due_at = $6
		WHERE `+stillClaimed,
		claimed.Key(), claimed.Attempts, next.status, next.attempts, next.lastError, dueAt)
}

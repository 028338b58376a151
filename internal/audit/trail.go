package audit

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/actor"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/sqldb"
)

const removalStep = 500

// List returns a page of one tenant's entries, or of all for an empty tenant, newest first.
func List(ctx context.Context, db *sqldb.DB, tenant string, paging input.Paging) (page input.Page[Entry], err error) {
	size, err := paging.Size(input.MaxPage)
	if err != nil {
		return page, err
	}
	if paging.Cursor != "" && !strings.HasPrefix(paging.Cursor, idPrefix) {
		return page, input.ErrCursor
	}
	where, args := "id < $1", []any{cmp.Or(paging.Cursor, idPrefix+"8"), size + 1} // no ULID starts with 8
	if tenant != "" {
		where, args = where+" AND tenant = $3", append(args, tenant)
	}
	if actor.Of(ctx).IsTenant() {
		where += " AND erased = 0"
	}
	var entries []Entry
	err = db.Read(ctx, func(tx *sqldb.Tx) error {
		for row := range tx.Query("SELECT document, changes FROM pombo_audit WHERE "+where+" ORDER BY id DESC LIMIT $2", args...) {
			var document, changes string
			var entry Entry
			row.Scan(&document, &changes)
			tx.Fail(json.Unmarshal([]byte(document), &entry, input.Payload))
			tx.Fail(json.Unmarshal([]byte(changes), &entry.Changes, input.Payload))
			entries = append(entries, entry)
		}
		return nil
	})
	return input.Cut(entries, size, func(e Entry) string { return e.ID }), err
}

// Expire removes some of the entries that are older than Retention, and reports whether it found any.
func Expire(ctx context.Context, db *sqldb.DB) (found bool, err error) {
	err = db.Write(ctx, func(tx *sqldb.Tx) error {
		for range tx.Query("DELETE FROM pombo_audit WHERE id IN (SELECT id FROM pombo_audit WHERE id < $1 ORDER BY id LIMIT $2) RETURNING 1",
			idAt(time.Now().Add(-Retention)), removalStep) {
			found = true
		}
		return nil
	})
	return found, err
}

package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/pombo/pombo/receiverkit"
)

// Ids are deleted faster than they can be added, in batches too small to hold up a request.
const (
	writesPerSweep = 100
	idsPerSweep    = 500
)

// Claim implements receiverkit.Store.
func (s *Store) Claim(ctx context.Context, claim receiverkit.Claim) error {
	if err := s.admit(ctx, claim.Key); err != nil {
		return err
	}
	now := time.Now()
	claimed, err := changedRow(s.db.ExecContext(ctx, `
		INSERT INTO receiverkit_ids AS held (key, owner, expires_at) VALUES ($1, $2, $3)
		ON CONFLICT (key) DO UPDATE SET owner = excluded.owner, expires_at = excluded.expires_at
		WHERE held.owner = excluded.owner OR held.expires_at <= $4`,
		claim.Key, claim.Owner, now.Add(claim.Lease).UnixMicro(), now.UnixMicro()))
	if err != nil || claimed {
		return err
	}
	// It may have been finished meanwhile, even by this owner's Once, which has then lost nothing.
	return cmp.Or(s.checkUnfinished(ctx, claim.Key), receiverkit.ErrInProgress)
}

// Finish implements receiverkit.Store.
func (s *Store) Finish(ctx context.Context, claim receiverkit.Claim) error {
	_, err := s.finish(ctx, s.db, claim.Key)
	return err
}

// Release implements receiverkit.Store.
func (s *Store) Release(ctx context.Context, claim receiverkit.Claim) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM receiverkit_ids WHERE key = $1 AND owner = $2`, claim.Key, claim.Owner)
	return err
}

// admit turns a duplicate away without taking a lock, and makes room for a key that is new.
func (s *Store) admit(ctx context.Context, key string) error {
	if err := s.checkUnfinished(ctx, key); err != nil {
		return err
	}
	if s.writes.Add(1)%writesPerSweep == 1 {
		return s.sweep(ctx)
	}
	return nil
}

func (s *Store) checkUnfinished(ctx context.Context, key string) error {
	var finished int
	err := s.db.QueryRowContext(ctx, `SELECT 1 FROM receiverkit_ids WHERE key = $1 AND owner = '' AND expires_at > $2`,
		key, time.Now().UnixMicro()).Scan(&finished)
	switch {
	case err == nil:
		return receiverkit.ErrDuplicate
	case errors.Is(err, sql.ErrNoRows):
		return nil
	default:
		return unavailable(err)
	}
}

func (s *Store) sweep(ctx context.Context) error {
	// The outer condition spares an id that is renewed while PostgreSQL waits for its row. Without
	// the ORDER BY it would scan the table, whenever its statistics still count ids that are gone.
	_, err := changedRow(s.db.ExecContext(ctx, `
		DELETE FROM receiverkit_ids
		WHERE expires_at <= $1 AND key IN (SELECT key FROM receiverkit_ids WHERE expires_at <= $1 ORDER BY expires_at LIMIT $2)`,
		time.Now().UnixMicro(), idsPerSweep))
	return err
}

type executor interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// finish reports false if the key was finished already.
func (s *Store) finish(ctx context.Context, on executor, key string) (bool, error) {
	now := time.Now()
	return changedRow(on.ExecContext(ctx, `
		INSERT INTO receiverkit_ids AS held (key, owner, expires_at) VALUES ($1, '', $2)
		ON CONFLICT (key) DO UPDATE SET owner = '', expires_at = excluded.expires_at
		WHERE held.owner <> '' OR held.expires_at <= $3`,
		key, now.Add(s.retention).UnixMicro(), now.UnixMicro()))
}

func changedRow(result sql.Result, err error) (bool, error) {
	var rows int64
	if err == nil {
		rows, err = result.RowsAffected()
	}
	if err != nil {
		return false, unavailable(err)
	}
	return rows > 0, nil
}

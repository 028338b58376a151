package sqlstore

import (
	"context"
	"database/sql"

	"github.com/pombo/pombo/receiverkit"
)

// Once runs effect in a transaction that also records the event's id, so that both commit or
// neither does, whatever crashes. If the id is there already it returns receiverkit.ErrDuplicate,
// which a Handler should pass on. Call it once for an event, and last: a retry stops here.
//
// The effect must use tx and not the database. On SQLite it holds the only write lock, so do
// slow work before calling Once.
func (s *Store) Once(ctx context.Context, event receiverkit.Event, effect func(tx *sql.Tx) error) error {
	key := event.Key()
	if err := s.admit(ctx, key); err != nil {
		return err
	}
	return s.Transact(ctx, func(tx *sql.Tx) error {
		if err := s.lock(ctx, tx, key); err != nil {
			return err
		}
		first, err := s.finish(ctx, tx, key)
		if err != nil {
			return err
		}
		if !first {
			return receiverkit.ErrDuplicate
		}
		return effect(tx)
	})
}

// Forget removes an event's id as part of tx, so that the event can be handled again.
func (s *Store) Forget(ctx context.Context, tx *sql.Tx, event receiverkit.Event) error {
	_, err := changedRow(tx.ExecContext(ctx, `DELETE FROM receiverkit_ids WHERE key = $1`, event.Key()))
	return err
}

// lock turns copies away at once. The id's row would stop them too, but each would hold a
// connection while it waited. SQLite has one writer, and copies wait their turn.
func (s *Store) lock(ctx context.Context, tx *sql.Tx, key string) error {
	if s.dialect == SQLite {
		return nil
	}
	var locked bool
	if err := tx.QueryRowContext(ctx, `SELECT pg_try_advisory_xact_lock(hashtextextended($1, 0))`, key).Scan(&locked); err != nil {
		return unavailable(err)
	}
	if !locked {
		return receiverkit.ErrInProgress
	}
	return nil
}

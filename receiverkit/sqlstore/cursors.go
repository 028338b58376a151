package sqlstore

import (
	"context"
	"database/sql"
	"errors"
)

// LoadCursor returns a reconciler's place in the feed, or "" if none is saved.
func (s *Store) LoadCursor(ctx context.Context, name string) (string, error) {
	var cursor string
	err := s.db.QueryRowContext(ctx, `SELECT cursor FROM receiverkit_cursors WHERE name = $1`, name).Scan(&cursor)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return cursor, err
}

// SaveCursor keeps a reconciler's place in the feed.
func (s *Store) SaveCursor(ctx context.Context, name, cursor string) error {
	_, err := s.db.ExecContext(ctx, `
		INSERT INTO receiverkit_cursors (name, cursor) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET cursor = excluded.cursor`, name, cursor)
	return err
}

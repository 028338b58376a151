// Package sqlstore remembers webhook ids in PostgreSQL or SQLite, through database/sql, and can
// commit an event's effect together with its id, so that it happens exactly once.
//
// It imports no driver. Its tables' names begin with "receiverkit_". Leases are timed by the
// clocks of the processes that share them, which must agree to within a few seconds.
package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/pombo/pombo/receiverkit"
)

// Dialect names a kind of database.
type Dialect string

// The dialects that a Store speaks.
const (
	Postgres Dialect = "postgres"
	SQLite   Dialect = "sqlite"
)

// Options adjust a Store. The zero value is ready to use, and a negative number counts as zero.
type Options struct {
	// Retention is how long a finished id is remembered; receiverkit.DefaultRetention when zero.
	Retention time.Duration
}

// Store is a receiverkit.Store, and keeps a reconciler's cursor. It deletes expired ids as it goes.
type Store struct {
	db        *sql.DB
	dialect   Dialect
	retention time.Duration
	writes    atomic.Uint64 // paces the deleting
}

// Times are Unix microseconds. An id with no owner is finished.
var schema = []string{
	`CREATE TABLE IF NOT EXISTS receiverkit_ids (
		key        TEXT PRIMARY KEY,
		owner      TEXT NOT NULL,
		expires_at BIGINT NOT NULL
	)`,
	`CREATE INDEX IF NOT EXISTS receiverkit_ids_by_expiry ON receiverkit_ids (expires_at)`,
	`CREATE TABLE IF NOT EXISTS receiverkit_cursors (
		name   TEXT PRIMARY KEY,
		cursor TEXT NOT NULL
	)`,
}

// New returns a Store on db, creating its tables if they are missing. The caller closes db.
func New(ctx context.Context, db *sql.DB, dialect Dialect, options Options) (*Store, error) {
	if dialect != Postgres && dialect != SQLite {
		return nil, fmt.Errorf("unknown dialect %q: use sqlstore.Postgres or sqlstore.SQLite", dialect)
	}
	s := &Store{db: db, dialect: dialect, retention: cmp.Or(max(options.Retention, 0), receiverkit.DefaultRetention)}
	if err := s.CreateSchema(ctx, schema...); err != nil {
		return nil, err
	}
	return s, nil
}

// DB returns the database that the Store was given.
func (s *Store) DB() *sql.DB { return s.db }

// Dialect returns the dialect that the Store was given.
func (s *Store) Dialect() Dialect { return s.dialect }

// Transact runs work in a transaction, and commits unless it fails or panics.
func (s *Store) Transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return unavailable(err)
	}
	defer tx.Rollback() //nolint:errcheck // fails only if the transaction has ended already

	if err := work(tx); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return unavailable(err)
	}
	return nil
}

func unavailable(err error) error {
	return fmt.Errorf("%w: %w", receiverkit.ErrUnavailable, err)
}

package sqlstore

import (
	"context"
	"fmt"
	"regexp"
)

var createsIndex = regexp.MustCompile(`^CREATE INDEX IF NOT EXISTS (\w+) `)

// CreateSchema runs CREATE … IF NOT EXISTS statements, safely even if several processes start
// together, which on PostgreSQL they otherwise are not.
func (s *Store) CreateSchema(ctx context.Context, statements ...string) error {
	// One at a time: a transaction that locked two tables could deadlock with a running process.
	for _, statement := range statements {
		if err := s.create(ctx, statement); err != nil {
			return fmt.Errorf("create receiverkit's tables: %w", err)
		}
	}
	return nil
}

func (s *Store) create(ctx context.Context, statement string) error {
	if s.dialect == Postgres {
		// CREATE INDEX IF NOT EXISTS waits for every writer, and holds up later ones, even if the index exists.
		if index := createsIndex.FindStringSubmatch(statement); index != nil {
			if exists, err := s.hasIndex(ctx, index[1]); exists || err != nil {
				return err
			}
		}
		// The statements of one query share a transaction.
		statement = `SELECT pg_advisory_xact_lock(hashtext('receiverkit schema')); ` + statement
	}
	_, err := s.db.ExecContext(ctx, statement)
	return err
}

func (s *Store) hasIndex(ctx context.Context, name string) (exists bool, err error) {
	err = s.db.QueryRowContext(ctx,
		`SELECT EXISTS (SELECT FROM pg_indexes WHERE schemaname = current_schema() AND indexname = $1)`, name).Scan(&exists)
	return exists, err
}

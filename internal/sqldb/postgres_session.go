package sqldb

import (
	"cmp"
	"context"
	"encoding/binary"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// postgresSession holds statements back, and sends them together at the next flush.
type postgresSession struct {
	database *postgres
	ctx      context.Context
	conn     *pgxpool.Conn
	mode     mode
	held     *pgx.Batch

	stopWatching func() // nil unless it writes
}

func (s *postgresSession) set(settings string) {
	if s.database.pooled {
		s.held.Queue(settings)
	}
}

func (s *postgresSession) flush() error {
	batch := s.held
	if batch.Len() == 0 {
		return nil
	}
	s.held = &pgx.Batch{}
	err := s.conn.SendBatch(s.ctx, batch).Close()
	if IsReadOnly(err) {
		s.database.reconnect()
	}
	return err
}

func (s *postgresSession) exec(statement string, args []any) error {
	s.held.Queue(statement, asText(args)...)
	if strings.HasPrefix(statement, "CREATE") {
		return s.flush() // a batch is parsed before it runs, and the next statement may need this table
	}
	return nil
}

func (s *postgresSession) query(statement string, args []any, found func(scanner) bool) error {
	if s.mode == reading {
		s.set(planByIndex) // a batch outside a transaction is a transaction of its own
	}
	s.held.Queue(statement, asText(args)...).Query(func(rows pgx.Rows) error {
		for wanted := true; wanted && rows.Next(); {
			wanted = found(rows)
		}
		rows.Close()
		return rows.Err()
	})
	return nil
}

func (s *postgresSession) execEach(statement string, inputs Inputs, changed func(int)) error {
	statement, args := overInputs(statement, inputs)
	if changed == nil {
		return s.exec(statement, args)
	}
	return s.query(statement+" RETURNING input.ordinal", args, func(row scanner) bool {
		changed(inputOf(row))
		return true
	})
}

func (s *postgresSession) insert(upToValues string, rows Inputs) error {
	return s.execEach(upToValues+placeholders(1, len(rows[0])), rows, nil)
}

func (s *postgresSession) queryEach(statement string, inputs Inputs, found func(int, scanner) bool) error {
	statement, args := overInputs(statement, inputs)
	return s.query(statement, args, func(row scanner) bool { return found(inputOf(row), numberedRow{row}) })
}

// inputOf returns the index of the input whose ordinal is in a row's first column.
func inputOf(row scanner) int {
	return int(binary.BigEndian.Uint64(row.(pgx.Rows).RawValues()[0])) - 1 // pgx asks for integers in binary
}

// A numberedRow begins with the number of its input, which its reader does not see.
type numberedRow struct{ scanner }

func (r numberedRow) Scan(into ...any) error { return r.scanner.Scan(append([]any{nil}, into...)...) }

func (s *postgresSession) hasTable(name string) (found bool, err error) {
	// Unlike to_regclass, this sees a table that another node created during the transaction.
	const lookUp = "SELECT 1 FROM pg_class WHERE relname = $1 AND relnamespace IN (SELECT oid FROM pg_namespace WHERE nspname = ANY (current_schemas(false)))"
	err = s.query(lookUp, []any{name}, func(scanner) bool {
		found = true
		return false
	})
	err = cmp.Or(err, s.flush())
	return found, err
}

func (s *postgresSession) lock(name string) error {
	return s.exec("SELECT pg_advisory_xact_lock(hashtext($1))", []any{"pombo " + name})
}

func (s *postgresSession) commit() error {
	if s.mode == reading {
		return nil
	}
	s.held.Queue("COMMIT")
	return s.flush()
}

func (s *postgresSession) release() {
	if s.stopWatching != nil {
		s.stopWatching()
	}
	if s.conn.Conn().PgConn().TxStatus() != 'I' {
		_, _ = s.conn.Exec(s.ctx, "ROLLBACK") // if it fails the pool closes the connection
	}
	s.conn.Release()
}

// asText replaces the bytes that PostgreSQL refuses in text. Nothing that pombo
// stores has them, so a lookup with them finds nothing, as it does in SQLite.
func asText(args []any) []any {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
		}
	}
	return args
}

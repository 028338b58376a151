package sqldb

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"regexp"
	"strings"
	"sync"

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
	if changed == nil {
		return s.exec(overArrays(statement, inputs[0]), columnsOf(inputs))
	}
	return s.query(overArrays(statement, inputs[0])+" RETURNING input.ordinal", columnsOf(inputs), func(row scanner) bool {
		changed(inputOf(row))
		return true
	})
}

func (s *postgresSession) insert(upToValues string, rows Inputs) error {
	return s.execEach(upToValues+placeholders(1, len(rows[0])), rows, nil)
}

func (s *postgresSession) queryEach(statement string, inputs Inputs, found func(int, scanner) bool) error {
	return s.query(overArrays(statement, inputs[0]), columnsOf(inputs), func(row scanner) bool { return found(inputOf(row), numberedRow{row}) })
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

// columnsOf turns the inputs into one array for each parameter.
func columnsOf(inputs Inputs) []any {
	for _, args := range inputs {
		asText(args)
	}
	columns := make([]any, len(inputs[0]))
	for i, first := range inputs[0] {
		switch first.(type) {
		case int64:
			columns[i] = column[int64](inputs, i)
		case string:
			columns[i] = column[string](inputs, i)
		default:
			columns[i] = column[[]byte](inputs, i)
		}
	}
	return columns
}

func column[T any](inputs Inputs, index int) []T {
	values := make([]T, len(inputs))
	for i, args := range inputs {
		values[i] = args[index].(T)
	}
	return values
}

var (
	parameter = regexp.MustCompile(`\$(\d+)`)
	where     = regexp.MustCompile(`\sWHERE\s`)
	rewritten sync.Map // the results of overArrays, by statement
)

// overArrays rewrites a statement for one input into one for arrays of inputs,
// which PostgreSQL runs several times faster than a statement for each.
func overArrays(statement string, sample []any) string {
	if known, ok := rewritten.Load(statement); ok {
		return known.(string)
	}
	var arrays, names []string
	for i, arg := range sample {
		kind := map[string]string{"int64": "bigint", "string": "text", "[]uint8": "bytea"}[fmt.Sprintf("%T", arg)]
		arrays, names = append(arrays, fmt.Sprintf("$%d::%s[]", i+1, kind)), append(names, fmt.Sprintf("p%d", i+1))
	}
	inputs := "unnest(" + strings.Join(arrays, ", ") + ") WITH ORDINALITY AS input(" + strings.Join(names, ", ") + ", ordinal)"

	text := parameter.ReplaceAllString(statement, "input.p$1")
	switch verb := strings.Fields(text)[0]; verb {
	case "INSERT":
		head, values, _ := strings.Cut(text, " VALUES (")
		text = head + " SELECT " + strings.TrimSuffix(values, ")") + " FROM " + inputs
	case "UPDATE", "DELETE":
		at := where.FindStringIndex(text)[0]
		text = text[:at] + map[string]string{"UPDATE": " FROM ", "DELETE": " USING "}[verb] + inputs + text[at:]
	default: // OFFSET 0 keeps the planner from merging the subquery, so it runs once for each input, in order
		text = "SELECT input.ordinal, found.* FROM " + inputs + ", LATERAL (SELECT * FROM (" + text + ") AS each OFFSET 0) AS found"
	}
	rewritten.Store(statement, text)
	return text
}

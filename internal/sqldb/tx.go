package sqldb

import (
	"iter"
	"reflect"
	"strconv"
)

// Tx runs statements on one connection. After the first failure its writes do
// nothing and its queries find nothing, and the method of DB that made it returns
// that failure. So callers need not check each statement.
type Tx struct {
	session session
	err     error
}

// A session is a connection in use. It may hold statements back until the next flush
// or the commit, so that they share a round trip.
type session interface {
	exec(statement string, args []any) error
	execEach(statement string, inputs Inputs, changed func(input int)) error // changed may be nil
	insert(upToValues string, rows Inputs) error
	query(statement string, args []any, found func(scanner) bool) error
	queryEach(statement string, inputs Inputs, found func(input int, row scanner) bool) error
	flush() error
	hasTable(name string) (bool, error)
	lock(name string) error
	commit() error
	release() // rolls back, unless commit has succeeded
}

type scanner interface{ Scan(into ...any) error }

// Inputs are the arguments for many runs of one statement.
type Inputs [][]any

// Add appends the arguments of one run.
func (in *Inputs) Add(args ...any) { *in = append(*in, plain(args)) }

// plain turns each value into an int64, a string or a []byte. A bool becomes 0 or 1.
func plain(args []any) []any {
	for i, arg := range args {
		switch arg.(type) {
		case int64, string, []byte:
			continue
		}
		switch value := reflect.ValueOf(arg); {
		case value.CanInt():
			args[i] = value.Int()
		case value.Kind() == reflect.Bool:
			args[i] = map[bool]int64{true: 1}[value.Bool()]
		case value.Kind() == reflect.String:
			args[i] = value.String()
		default:
			args[i] = value.Bytes()
		}
	}
	return args
}

// Err returns the first failure so far. A loop that could go on for long checks it.
func (tx *Tx) Err() error { return tx.err }

// Fail records a failure of the caller's own, such as a row that cannot be decoded.
func (tx *Tx) Fail(err error) {
	if tx.err == nil {
		tx.err = err
	}
}

// Exec runs a statement that returns no rows.
func (tx *Tx) Exec(statement string, args ...any) {
	if tx.err == nil {
		tx.err = tx.session.exec(statement, plain(args))
	}
}

// ExecEach runs an UPDATE or a DELETE for each of inputs, no two of which may
// select the same row. The statement's first WHERE must be its own, not a subquery's.
func (tx *Tx) ExecEach(statement string, inputs Inputs) {
	if tx.err == nil && len(inputs) > 0 {
		tx.err = tx.session.execEach(statement, inputs, nil)
	}
}

// UpdateEach is ExecEach for a caller that needs to know which inputs changed a row.
func (tx *Tx) UpdateEach(statement string, inputs Inputs) (changed []bool) {
	changed = make([]bool, len(inputs))
	if tx.err == nil && len(inputs) > 0 {
		tx.err = tx.session.execEach(statement, inputs, func(input int) { changed[input] = true })
	}
	tx.Await()
	return changed
}

// Insert adds rows to a table. columns are separated by commas.
func (tx *Tx) Insert(table, columns string, rows Inputs) {
	if tx.err == nil && len(rows) > 0 {
		tx.err = tx.session.insert("INSERT INTO "+table+" ("+columns+") VALUES ", rows)
	}
}

// placeholders returns the list of values for some rows, such as ($1, $2), ($3, $4).
func placeholders(rows, columns int) string {
	var list []byte
	for i := range rows * columns {
		switch {
		case i == 0:
			list = append(list, "($"...)
		case i%columns == 0:
			list = append(list, "), ($"...)
		default:
			list = append(list, ", $"...)
		}
		list = strconv.AppendInt(list, int64(i+1), 10)
	}
	return string(list) + ")"
}

// Row is one row of a result.
type Row struct {
	tx  *Tx
	row scanner
}

// Scan copies the row's columns, and reports whether it could.
func (r Row) Scan(into ...any) bool {
	r.tx.Fail(r.row.Scan(into...))
	return r.tx.err == nil
}

// Query returns the rows of a statement. The loop's body must not use tx.
func (tx *Tx) Query(statement string, args ...any) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		if tx.err == nil {
			tx.Fail(tx.session.query(statement, plain(args), func(row scanner) bool { return yield(Row{tx, row}) && tx.err == nil }))
		}
		tx.Await()
	}
}

// QueryEach runs a SELECT for each of inputs in order, and returns each row with
// the index of its input. The loop's body must not use tx.
func (tx *Tx) QueryEach(statement string, inputs Inputs) iter.Seq2[int, Row] {
	return func(yield func(int, Row) bool) {
		if tx.err == nil && len(inputs) > 0 {
			tx.Fail(tx.session.queryEach(statement, inputs, func(input int, row scanner) bool { return yield(input, Row{tx, row}) && tx.err == nil }))
			tx.Await()
		}
	}
}

// Ask is QueryEach for rows that are not needed yet, which saves a round trip. They have
// been given to found once Await, UpdateEach or Query returns. found must not use tx.
func (tx *Tx) Ask(statement string, inputs Inputs, found func(input int, row Row)) {
	if tx.err == nil && len(inputs) > 0 {
		tx.Fail(tx.session.queryEach(statement, inputs, func(input int, row scanner) bool {
			found(input, Row{tx, row})
			return tx.err == nil
		}))
	}
}

// Await returns once all that was asked has been answered.
func (tx *Tx) Await() {
	if tx.err == nil {
		tx.Fail(tx.session.flush())
	}
}

// Get returns the first row of a statement. Its Scan reports false if there is none.
func (tx *Tx) Get(statement string, args ...any) Lookup { return Lookup{tx.Query(statement, args...)} }

// Lookup is a query of which only the first row is wanted.
type Lookup struct{ rows iter.Seq[Row] }

// Scan runs the query, copies its first row, and reports whether there was one.
func (l Lookup) Scan(into ...any) bool {
	for row := range l.rows {
		return row.Scan(into...)
	}
	return false
}

// HasTable reports whether a table exists.
func (tx *Tx) HasTable(name string) (found bool) {
	if tx.err == nil {
		found, tx.err = tx.session.hasTable(name)
	}
	return found
}

// Lock makes other writers that lock the same name wait until this one ends.
func (tx *Tx) Lock(name string) {
	if tx.err == nil {
		tx.err = tx.session.lock(name)
	}
}

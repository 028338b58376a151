package sqldb

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	modernc "modernc.org/sqlite"
)

// sqliteConn is the session of SQLite. It calls the driver directly, because a
// statement here takes a few microseconds and database/sql would add as many again.
// Statements take no context, which would cost a goroutine each: they wait for no network.
type sqliteConn struct {
	pool          *sqlitePool
	conn          driver.Conn // nil until it is first used
	prepared      map[string]*sqliteStatement
	inTransaction bool
}

type sqliteStatement struct {
	driver.Stmt
	argOf []int // for each ? in the text, the index of its argument
	bound []driver.NamedValue
	row   sqliteRow
}

// A SQLite transaction that writes has the whole file to itself, so it needs no row locks.
var forSQLite = strings.NewReplacer(" FOR UPDATE", "", " FOR SHARE", "", "/* WITHOUT ROWID */", "WITHOUT ROWID")

func (c *sqliteConn) connect() (err error) {
	if c.conn == nil {
		c.conn, err = new(modernc.Driver).Open(c.pool.source)
		c.prepared = map[string]*sqliteStatement{}
	}
	return err
}

func (c *sqliteConn) disconnect() {
	for _, statement := range c.prepared {
		statement.Close()
	}
	if c.conn != nil {
		c.conn.Close()
	}
}

func (c *sqliteConn) prepare(text string) (s *sqliteStatement, err error) {
	if s = c.prepared[text]; s != nil {
		return s, nil
	}
	s = &sqliteStatement{}
	// The driver binds a plain ? faster than a numbered one.
	s.Stmt, err = c.conn.Prepare(parameter.ReplaceAllStringFunc(forSQLite.Replace(text), func(numbered string) string {
		number, _ := strconv.Atoi(numbered[1:])
		s.argOf, s.bound = append(s.argOf, number-1), append(s.bound, driver.NamedValue{Ordinal: len(s.bound) + 1})
		return "?"
	}))
	if err == nil {
		c.prepared[text] = s
	}
	return s, err
}

func (s *sqliteStatement) bind(args []any) []driver.NamedValue {
	for i, arg := range s.argOf {
		s.bound[i].Value = args[arg]
	}
	return s.bound
}

func (c *sqliteConn) exec(text string, args []any) error {
	if strings.HasPrefix(text, "ALTER TABLE") && strings.Contains(text, " SET (") { // it tunes PostgreSQL alone
		return nil
	}
	return c.execEach(text, Inputs{args}, nil)
}

func (c *sqliteConn) execEach(text string, inputs Inputs, changed func(int)) error {
	s, err := c.prepare(text)
	if err != nil {
		return err
	}
	for i, args := range inputs {
		result, err := s.Stmt.(driver.StmtExecContext).ExecContext(context.Background(), s.bind(args))
		if err != nil {
			return err
		}
		if rows, _ := result.RowsAffected(); rows > 0 && changed != nil { // the driver has the count already
			changed(i)
		}
	}
	return nil
}

// insert puts several rows in each statement, which then opens the table's indexes once for all of them.
func (c *sqliteConn) insert(upToValues string, rows Inputs) error {
	const together = 8
	var joined Inputs
	for columns := len(rows[0]); len(rows) >= together; rows = rows[together:] {
		if joined = append(joined, slices.Concat(rows[:together]...)); len(rows) < 2*together {
			if err := c.execEach(upToValues+placeholders(together, columns), joined, nil); err != nil {
				return err
			}
		}
	}
	if len(rows) == 0 {
		return nil
	}
	return c.execEach(upToValues+placeholders(1, len(rows[0])), rows, nil)
}

func (c *sqliteConn) query(text string, args []any, found func(scanner) bool) error {
	return c.queryEach(text, Inputs{args}, func(_ int, row scanner) bool { return found(row) })
}

func (c *sqliteConn) queryEach(text string, inputs Inputs, found func(int, scanner) bool) error {
	s, err := c.prepare(text)
	for i, wanted := 0, true; i < len(inputs) && wanted && err == nil; i++ {
		var rows driver.Rows
		if rows, err = s.Stmt.(driver.StmtQueryContext).QueryContext(context.Background(), s.bind(inputs[i])); err != nil {
			break
		}
		if s.row == nil {
			s.row = make(sqliteRow, len(rows.Columns()))
		}
		for wanted && err == nil {
			if err = rows.Next(s.row); err == nil {
				wanted = found(i, &s.row)
			}
		}
		if errors.Is(err, io.EOF) {
			err = nil
		}
		err = cmp.Or(err, rows.Close())
	}
	return err
}

// get copies the one row of a statement.
func (c *sqliteConn) get(text string, args []any, into ...any) (err error) {
	return cmp.Or(c.query(text, args, func(row scanner) bool {
		err = row.Scan(into...)
		return false
	}), err)
}

func (c *sqliteConn) hasTable(name string) (found bool, err error) {
	err = c.get("SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = $1)", []any{name}, &found)
	return found, err
}

func (c *sqliteConn) flush() error { return nil }

func (c *sqliteConn) lock(string) error { return nil }

func (c *sqliteConn) commit() error {
	err := c.exec("COMMIT", nil)
	c.inTransaction = err != nil
	return err
}

func (c *sqliteConn) release() {
	if c.inTransaction {
		_ = c.exec("ROLLBACK", nil) // SQLite has rolled back by itself after some failures
		c.inTransaction = false
	}
	c.pool.idle <- c
}

// A sqliteRow holds an int64, a string, a []byte or nil for each column.
type sqliteRow []driver.Value

func (r *sqliteRow) Scan(into ...any) error {
	for i, pointer := range into {
		target, value := reflect.ValueOf(pointer).Elem(), reflect.ValueOf((*r)[i])
		switch kind := target.Kind(); {
		case !value.IsValid() && (kind == reflect.Slice || kind == reflect.Interface):
			target.SetZero()
		case value.CanInt() && target.CanInt():
			target.SetInt(value.Int())
		case value.CanInt() && kind == reflect.Bool:
			target.SetBool(value.Int() != 0)
		case value.Kind() == reflect.String && kind == reflect.String:
			target.SetString(value.String())
		case value.IsValid() && value.Type().AssignableTo(target.Type()):
			target.Set(value)
		default:
			return fmt.Errorf("column %d holds %T, which does not fit in %T", i+1, (*r)[i], pointer)
		}
	}
	return nil
}

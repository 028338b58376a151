package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"strings"
)

// sqliteConn is the session of SQLite. Its statements take no context, which
// would cost a goroutine each: they wait for no network, and each is short.
type sqliteConn struct {
	pool          *sqlitePool
	conn          *sql.Conn // nil until it is first used
	prepared      map[string]*sql.Stmt
	inTransaction bool
}

// A SQLite transaction that writes has the whole file to itself, so it needs no row locks.
var forSQLite = strings.NewReplacer(" FOR UPDATE", "", " FOR SHARE", "", "/* WITHOUT ROWID */", "WITHOUT ROWID")

func (c *sqliteConn) connect(ctx context.Context) (err error) {
	if c.conn == nil {
		c.conn, err = c.pool.db.Conn(context.WithoutCancel(ctx))
		c.prepared = map[string]*sql.Stmt{}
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

func (c *sqliteConn) prepare(text string) (*sql.Stmt, error) {
	if statement := c.prepared[text]; statement != nil {
		return statement, nil
	}
	statement, err := c.conn.PrepareContext(context.Background(), forSQLite.Replace(text))
	if err == nil {
		c.prepared[text] = statement
	}
	return statement, err
}

func (c *sqliteConn) exec(text string, args []any) error { return c.execEach(text, Inputs{args}) }

func (c *sqliteConn) execEach(text string, inputs Inputs) error {
	statement, err := c.prepare(text)
	for i := 0; i < len(inputs) && err == nil; i++ {
		_, err = statement.Exec(inputs[i]...)
	}
	return err
}

func (c *sqliteConn) query(text string, args []any, found func(scanner) bool) error {
	return c.queryEach(text, Inputs{args}, func(_ int, row scanner) bool { return found(row) })
}

func (c *sqliteConn) queryEach(text string, inputs Inputs, found func(int, scanner) bool) error {
	statement, err := c.prepare(text)
	for i, wanted := 0, true; i < len(inputs) && wanted && err == nil; i++ {
		var rows *sql.Rows
		if rows, err = statement.Query(inputs[i]...); err != nil {
			break
		}
		for wanted && rows.Next() {
			wanted = found(i, rows)
		}
		err = cmp.Or(rows.Err(), rows.Close())
	}
	return err
}

func (c *sqliteConn) get(text string, args []any, into ...any) error {
	statement, err := c.prepare(text)
	if err != nil {
		return err
	}
	return statement.QueryRow(args...).Scan(into...)
}

func (c *sqliteConn) hasTable(name string) (found bool, err error) {
	err = c.get("SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = $1)", []any{name}, &found)
	return found, err
}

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

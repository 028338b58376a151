package archive

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/pombo/pombo/internal/store"
)

// listStep is the most values in one lookup.
const listStep = 250

// A query is SQL with a ? for each of its values.
type query struct {
	text   string
	values []any
}

func newQuery(text string, values ...any) query { return query{text, values} }

func (q query) then(text string, values ...any) query {
	return query{q.text + " " + text, slices.Concat(q.values, values)}
}

// A lookup is the rows within a scope whose column has one of some values. The
// scope's columns and then that one must begin an index.
type lookup struct {
	table, column, columnType string
	scope                     query
	values                    []any
}

func lookupOf(table string, scope query, positions []store.Position) lookup {
	l := lookup{table: table, scope: scope, column: "position", columnType: "BIGINT"}
	for _, position := range positions {
		l.values = append(l.values, int64(position))
	}
	return l
}

func ofTenant(tenant string) query { return newQuery("tenant = ?", []byte(tenant)) }

// onRows completes a SELECT or a DELETE with the rows of a lookup.
func (d dialect) onRows(statement string, l lookup) query {
	found := d.find(l)
	return query{statement + " FROM " + l.table + " WHERE " + found.text, found.values}
}

func repeat(item string, count int) string { return item + strings.Repeat(","+item, count-1) }

// read runs a query outside any transaction.
func (a *Archive) read(ctx context.Context, q query, scan func(*sql.Rows) error) error {
	ctx, cancel := context.WithTimeout(ctx, a.readTimeout)
	defer cancel()
	rows, err := a.readers.QueryContext(ctx, a.translate(q.text), q.values...)
	if err == nil {
		err = eachRow(rows, scan)
	}
	return unavailable(err)
}

func eachRow(rows *sql.Rows, scan func(*sql.Rows) error) error {
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// collect returns a scanner that appends each row to list. fields says where
// in an item its columns go.
func collect[T any](list *[]T, fields func(*T) []any) func(*sql.Rows) error {
	return func(row *sql.Rows) error {
		*list = append(*list, *new(T))
		return row.Scan(fields(&(*list)[len(*list)-1])...)
	}
}

// A change is a transaction that has the archive to itself.
type change struct {
	*Archive
	tx       *sql.Tx
	prepared map[string]*sql.Stmt
	added    int64 // events, less those removed
	erased   bool  // data has gone that must leave the disk too
}

// write makes what apply does durable, all or none.
func (a *Archive) write(ctx context.Context, apply func(context.Context, *change) error) (err error) {
	defer func() { err = unavailable(err) }()
	ctx, cancel := context.WithTimeout(ctx, a.writeTimeout)
	defer cancel()
	tx, err := a.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails only after the commit

	c := &change{Archive: a, tx: tx, prepared: map[string]*sql.Stmt{}}
	if err := c.count(ctx); err != nil { // locks the counter's row
		return err
	}
	if err := apply(ctx, c); err != nil {
		return err
	}
	if err := c.count(ctx); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil || !c.erased {
		return err
	}
	return a.scrub(ctx)
}

func (c *change) count(ctx context.Context) error {
	_, err := c.exec(ctx, newQuery("UPDATE pombo_archive SET events = events + ?", c.added))
	return err
}

// exec returns how many rows the statement changed.
func (c *change) exec(ctx context.Context, q query) (changed int64, err error) {
	statement := c.prepared[q.text]
	if statement == nil {
		if statement, err = c.tx.PrepareContext(ctx, c.translate(q.text)); err != nil {
			return 0, err
		}
		c.prepared[q.text] = statement // the transaction's end closes it
	}
	result, err := statement.ExecContext(ctx, q.values...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (c *change) query(ctx context.Context, q query, scan func(*sql.Rows) error) error {
	rows, err := c.tx.QueryContext(ctx, c.translate(q.text), q.values...)
	if err != nil {
		return err
	}
	return eachRow(rows, scan)
}

// insert adds the rows that the table lacks, and returns how many those were.
func (c *change) insert(ctx context.Context, table string, columns int, values []any) (added int64, err error) {
	for step := range slices.Chunk(values, columns*c.rowsPerStatement) {
		rows := repeat("("+repeat("?", columns)+")", len(step)/columns)
		count, err := c.exec(ctx, query{"INSERT INTO " + table + " VALUES " + rows + " ON CONFLICT DO NOTHING", step})
		if err != nil {
			return 0, err
		}
		added += count
	}
	return added, nil
}

package outbox

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/pombo/pombo/delivery"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/sqldb"
)

const pageBytes = 4 << 20

// A row is an event in the table, and what has become of it in this pass.
type row struct {
	position int64
	tenant   string
	id       string
	draft    delivery.Draft

	published bool
	fault     error // why it can never be published as it is
}

// checkTable returns an error that says what to do if the table or a right on it is missing.
func checkTable(ctx context.Context, db *sqldb.DB) error {
	return db.Read(ctx, func(tx *sqldb.Tx) error {
		if !tx.HasTable("pombo_outbox") {
			return errors.New("--outbox: the database has no table pombo_outbox in its role's search_path; pombo outbox schema prints the SQL that makes it")
		}
		var missing string
		tx.Get(`SELECT concat_ws(', ', CASE WHEN NOT has_table_privilege('pombo_outbox', 'SELECT') THEN 'SELECT' END,
			CASE WHEN NOT has_column_privilege('pombo_outbox', 'error', 'UPDATE') THEN 'UPDATE' END,
			CASE WHEN NOT has_table_privilege('pombo_outbox', 'DELETE') THEN 'DELETE' END)`).Scan(&missing)
		if missing != "" {
			return fmt.Errorf("--outbox: its role lacks rights; GRANT %s ON pombo_outbox to it", missing)
		}
		return nil
	})
}

// The fields come as one JSON object, to be read as the API reads them. Text is converted
// in the query, since a connection has the database's encoding. SQL_ASCII may hold any bytes.
const selectPage = `SELECT position, tenant, id, size, before + size >= $4,
		convert_to(json_strip_nulls(json_build_object('id', id, 'type', type, 'ordering_key', ordering_key,
			'tags', tags, 'deliver_at', deliver_at, 'timestamp', created_at))::text, encoding),
		CASE WHEN size <= $5 THEN convert_to(data::text, encoding) END
	FROM (SELECT *, sum(size) OVER (ORDER BY position) - size AS before FROM pombo_outbox
		WHERE position > $1 AND error IS NULL AND %s ORDER BY position LIMIT $3) AS page,
		CAST(CASE getdatabaseencoding() WHEN 'SQL_ASCII' THEN 'SQL_ASCII' ELSE 'UTF8' END AS name) AS encoding
	WHERE before < $4 ORDER BY position`

var (
	selectOfTenant    = fmt.Sprintf(selectPage, "tenant = $2")
	selectOfAllOthers = fmt.Sprintf(selectPage, "tenant <> ALL (string_to_array($2, ','))")
)

// readPage returns the first rows past a position, and whether there may be more.
func readPage(tx *sqldb.Tx, query string, after int64, tenants string, limit, maxEventBytes int) (rows []*row, more bool) {
	for found := range tx.Query(query, after, tenants, limit, pageBytes, maxEventBytes) {
		r := &row{}
		var size int
		var fields, data []byte
		if !found.Scan(&r.position, &r.tenant, &r.id, &size, &more, &fields, &data) {
			break
		}
		if r.fault = r.parse(fields, data); size > maxEventBytes {
			r.fault = problem.TooLarge("data: has %d bytes, and the limit is %d (--max-event-bytes); publish a link to it instead", size, maxEventBytes)
		}
		rows = append(rows, r)
	}
	return rows, more || len(rows) == limit
}

func (r *row) parse(fields, data []byte) error {
	if err := input.Tenant.Check("tenant", r.tenant); err != nil {
		return err
	}
	if !utf8.Valid(data) || !jsontext.Value(data).IsValid(input.Payload) {
		return problem.Invalid("data: is not UTF-8, or nests too deeply; it may have %d levels", input.MaxDepth)
	}
	r.draft.Data = data
	return input.Decode(fields, &r.draft)
}

// settle deletes the rows that are published, and parks those that have a fault.
func settle(ctx context.Context, db *sqldb.DB, rows []*row) error {
	var published, parked sqldb.Inputs
	for _, r := range rows {
		if r.published {
			published.Add(r.position, r.id)
		} else if r.fault != nil {
			parked.Add(r.position, problem.From(r.fault).Detail)
		}
	}
	if len(published)+len(parked) == 0 {
		return nil
	}
	return db.Write(ctx, func(tx *sqldb.Tx) error {
		tx.Exec("SELECT set_config('synchronous_commit', 'off', true)") // if this is lost, the rows are only published again
		tx.ExecEach("DELETE FROM pombo_outbox WHERE position = $1 AND id = $2", published)
		tx.ExecEach("UPDATE pombo_outbox SET error = $2 WHERE position = $1", parked)
		return nil
	})
}

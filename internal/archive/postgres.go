package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

const postgresReaders = 8

// Every query has an index, which a plan made while the tables were small must
// not pass over. A node that stalls in a transaction must not hold up the rest.
const sessionSettings = `
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SET enable_sort = off;
SET jit = off;
SET default_transaction_isolation = 'read committed';
SET idle_in_transaction_session_timeout = '10s';
SET lock_timeout = '20s';
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`

const postgresSize = `(SELECT CAST(SUM(pg_total_relation_size(name)) AS BIGINT)
	FROM unnest(CAST('{pombo_events,pombo_deliveries}' AS regclass[])) AS name)`

func postgres(url string) (dialect, error) {
	config, err := pgx.ParseConfig(url)
	// The parser's text may quote the password, and so would a host or database made of its tail.
	if err != nil || strings.Contains(config.Host+config.Database, "@") {
		return dialect{}, errors.New("is not a valid postgres:// URL, or names a certificate that cannot be read; percent-encode any @ : / ? # % in its password")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, readTimeout)
	prepare := stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sessionSettings)
		return err
	})
	readers := stdlib.OpenDB(*config, prepare)
	readers.SetMaxOpenConns(postgresReaders)
	readers.SetMaxIdleConns(postgresReaders)
	return dialect{
		readers: readers, writer: stdlib.OpenDB(*config, prepare),
		translate:        numberParameters,
		find:             findOneByOne,
		rowsPerStatement: 250,
		lockSchema:       "SELECT pg_advisory_xact_lock(hashtext('pombo_archive'))",
		measure:          postgresSize,
		scrub:            func(context.Context) error { return nil }, // left to autovacuum
	}, nil
}

// findOneByOne leaves the planner no choice. Given an IN list, and a tenant that
// is newer than its statistics, it reads all of that tenant's rows. The range and
// its order, unlike an equality, rule out the other indexes that begin with tenant.
func findOneByOne(l lookup) query {
	const each = `ctid = ANY(ARRAY(SELECT found.ctid FROM unnest(CAST(ARRAY[%[5]s] AS %[1]s[])) AS wanted,
		LATERAL (SELECT ctid FROM %[2]s WHERE %[3]s AND %[4]s BETWEEN wanted AND wanted ORDER BY %[4]s) AS found))`
	text := fmt.Sprintf(each, l.columnType, l.table, l.scope.text, l.column, repeat("?", len(l.values)))
	return query{text, slices.Concat(l.values, l.scope.values)}
}

// numberParameters turns each ? into $1, $2 and so on.
func numberParameters(query string) string {
	var numbered strings.Builder
	for i, part := range strings.Split(query, "?") {
		if i > 0 {
			numbered.WriteString("$" + strconv.Itoa(i))
		}
		numbered.WriteString(part)
	}
	return numbered.String()
}

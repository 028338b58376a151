package sqldb

import (
	"cmp"
	"errors"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

var (
	// JDBC and SQLAlchemy name their driver in the scheme.
	postgresScheme = regexp.MustCompile(`(?i)^(jdbc:)?postgres(ql)?(\+\w+)?://`)
	libpqKeywords  = regexp.MustCompile(`^(\w+ ?= ?\S+\s+)*(host|dbname) ?=`)
)

// Hosts hand out URLs with options for other drivers, which the server would refuse as unknown settings.
var otherDriversOptions = []string{"pgbouncer", "connection_limit", "pool_timeout", "supa", "prepareThreshold", "schema", "currentSchema"}

// IsPostgres reports whether location names a PostgreSQL database, by a URL or by libpq's keywords.
func IsPostgres(location string) bool {
	location = strings.TrimSpace(location)
	return postgresScheme.MatchString(location) || libpqKeywords.MatchString(location)
}

// PostgresConfig returns the settings of a pool that works through PgBouncer too.
func PostgresConfig(location string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(postgresScheme.ReplaceAllString(strings.TrimSpace(location), "postgres://"))
	// The parser's error may quote the password, and so would a host or database made of its tail.
	if err != nil || !IsPostgres(location) || strings.Contains(config.ConnConfig.Host+config.ConnConfig.Database, "@") {
		return nil, errors.New("is not a valid postgres:// URL, or names a certificate that cannot be read; percent-encode any @ : / ? # % in its password")
	}
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, 5*time.Second)
	conn.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // PgBouncer may refuse named statements
	if !strings.Contains(location, "pool_max_conns") {
		config.MaxConns = postgresConnections
	}

	// The default schema is left unsaid, because PgBouncer refuses a search_path.
	if schema := conn.RuntimeParams["schema"]; schema != "" && schema != "public" {
		conn.RuntimeParams["search_path"] = pgx.Identifier{schema}.Sanitize()
	} else if path := conn.RuntimeParams["currentSchema"]; path != "" && path != "public" {
		conn.RuntimeParams["search_path"] = path
	}
	for _, option := range otherDriversOptions {
		delete(conn.RuntimeParams, option)
	}

	severalHosts := slices.ContainsFunc(conn.Fallbacks, func(f *pgconn.FallbackConfig) bool { return f.Host != conn.Host || f.Port != conn.Port })
	if severalHosts && conn.ValidateConnect == nil {
		conn.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite // reads need the primary too, to see every write
	}
	return config, nil
}

// IsAway reports whether err says that PostgreSQL is down, starting or full of clients. Unlike
// a wrong password, that may pass by itself.
func IsAway(err error) bool {
	const cannotConnectNow, tooManyConnections = "57P03", "53300"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code == cannotConnectNow || refusal.Code == tooManyConnections || bouncerHasNoServer.MatchString(refusal.Message)
	}
	_, network := errors.AsType[*net.OpError](err)
	_, lookup := errors.AsType[*net.DNSError](err)
	return network || lookup || pgconn.Timeout(err) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}

// PgBouncer gives all of its errors one code.
var bouncerHasNoServer = regexp.MustCompile(`server_login_retry|cannot connect to server|_timeout$`)

// IsReadOnly reports whether err says that PostgreSQL is a standby, or is set to take no writes.
func IsReadOnly(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == "25006"
}

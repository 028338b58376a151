package sqldb

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const postgresConnections = 8 // in each pool

// These settings last for one transaction, so they are safe behind PgBouncer. A connection
// that goes straight to the server takes them once, for its whole session.
const (
	// Every query has an index. A table whose rows come and go has statistics that
	// say "empty" just before a burst, and the planner must not believe them.
	planByIndex = `SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
		set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true),
		set_config('enable_material', 'off', true), set_config('jit', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true)`
	// A frozen node must lose its locks before its leases run out, and a commit
	// must be on disk before pombo answers.
	writeSafely = `SELECT set_config('idle_in_transaction_session_timeout', '3s', true),
		set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), true)`
)

// postgres has two pools, so that slow reads never keep a commit or a lease waiting.
type postgres struct {
	readers, writers *pgxpool.Pool
	pooled           bool // by PgBouncer or the like
}

func openPostgres(ctx context.Context, location string) (*postgres, error) {
	config, err := PostgresConfig(location)
	if err != nil {
		return nil, err
	}
	p := &postgres{}
	if p.pooled, err = isPooled(ctx, config.ConnConfig); err != nil {
		return nil, err
	}
	p.readers, p.writers = p.newPool(config, planByIndex), p.newPool(config, planByIndex+"; "+writeSafely)
	return p, nil
}

// isPooled tells a pooler from the server by the process id that it gives out, which it has to invent.
func isPooled(ctx context.Context, config *pgx.ConnConfig) (bool, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	defer conn.Close(ctx)
	var server int64
	err = conn.QueryRow(ctx, "SELECT pg_backend_pid()").Scan(&server)
	return server != int64(conn.PgConn().PID()), err
}

// newPool has each statement planned once where that is safe, which halves the server's work.
func (p *postgres) newPool(config *pgxpool.Config, settings string) *pgxpool.Pool {
	if config = config.Copy(); !p.pooled {
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheStatement
		config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
			return conn.PgConn().Exec(ctx, strings.ReplaceAll(settings, ", true)", ", false)")).Close()
		}
	}
	pool, _ := pgxpool.NewWithConfig(context.Background(), config) // fails only on a size below one
	return pool
}

func (p *postgres) begin(ctx context.Context, mode mode) (session, error) {
	pool := p.readers
	if mode == writing {
		pool = p.writers
	}
	conn, err := pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	s := &postgresSession{database: p, ctx: ctx, conn: conn, mode: mode, held: &pgx.Batch{}}
	switch mode {
	case snapshot:
		s.held.Queue("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
		s.set(planByIndex)
	case writing:
		s.held.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
		s.set(planByIndex)
		s.set(writeSafely)
		s.stopWatching = p.watchForStalls(ctx)
	}
	return s, nil
}

// reconnect leaves a server that has become a standby. New connections may reach the new primary.
func (p *postgres) reconnect() {
	p.readers.Reset()
	p.writers.Reset()
}

func (p *postgres) File() string { return "" }

func (p *postgres) Now(ctx context.Context) (now time.Time, err error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	err = p.readers.QueryRow(ctx, "SELECT clock_timestamp()").Scan(&now)
	return now, unavailable(err)
}

func (p *postgres) Space(context.Context) (Space, error) { return Space{}, nil }

// Scrub leaves dead rows to autovacuum.
func (p *postgres) Scrub(context.Context) error { return nil }

func (p *postgres) Close() {
	p.readers.Close()
	p.writers.Close()
}

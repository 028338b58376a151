package sqldb

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const postgresConnections = 8 // in each pool

// These settings last for one transaction, so they are safe behind PgBouncer.
const (
	// Every query has an index. A table whose rows come and go has statistics that
	// say "empty" just before a burst, and the planner must not believe them.
	planByIndex = `SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
		set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true),
		set_config('enable_material', 'off', true), set_config('jit', 'off', true)`
	// A frozen node must lose its locks before its leases run out, and a commit
	// must be on disk before pombo answers.
	writeSafely = `SELECT set_config('idle_in_transaction_session_timeout', '3s', true),
		set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), true)`
)

// postgres has two pools, so that slow reads never keep a commit or a lease waiting.
type postgres struct{ readers, writers *pgxpool.Pool }

func openPostgres(ctx context.Context, location string) (*postgres, error) {
	config, err := PostgresConfig(location)
	if err != nil {
		return nil, err
	}
	p := &postgres{}
	p.readers, _ = pgxpool.NewWithConfig(context.Background(), config) // fails only on a size below one
	p.writers, _ = pgxpool.NewWithConfig(context.Background(), config.Copy())
	if err := p.writers.Ping(ctx); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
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
		s.held.Queue(planByIndex)
	case writing:
		s.held.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
		s.held.Queue(planByIndex)
		s.held.Queue(writeSafely)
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

package sqldb

import (
	"context"
	"time"
)

const stallCheckEvery = 500 * time.Millisecond

// PostgreSQL's idle timeout does not run while a request has only partly arrived, or
// a reply has only partly left. A node that is frozen or cut off at such a moment would
// keep its locks for good. And each of its transactions that was waiting for a lock would
// get a whole timeout of its own, one after another. This ends those that hold others up.
const endStalled = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
	WHERE datname = current_database() AND usename = current_user AND backend_xid IS NOT NULL
	AND wait_event_type = 'Client' AND xact_start < now() - interval '3s' AND state_change < now() - interval '500ms'
	AND pid IN (SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity WHERE wait_event_type = 'Lock')
	AND pid IN (SELECT pid FROM pg_locks WHERE relation IN (to_regclass('pombo_tenants'), to_regclass('pombo_leases'), to_regclass('pombo_outbox')))`

// watchForStalls looks for a stalled transaction for as long as a write is slow, until stop is called.
func (p *postgres) watchForStalls(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	timer := time.AfterFunc(stallCheckEvery, func() {
		for tick := time.Tick(stallCheckEvery); ctx.Err() == nil; <-tick {
			_, _ = p.readers.Exec(ctx, endStalled) // if it fails, the write times out and the next one looks again
		}
	})
	return func() {
		timer.Stop()
		cancel()
	}
}

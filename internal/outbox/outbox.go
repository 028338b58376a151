// Package outbox publishes the rows that an application inserts into its own PostgreSQL.
//
// A pass reads the oldest rows, publishes them under their own ids, and then deletes them.
// Publishing an id again changes nothing, so a pass may be cut short anywhere, and two nodes
// may make one at once. Rows are read in order and leave only once they are published, so no
// pass can put a row ahead of one that had committed before it was inserted.
package outbox

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/pombo/pombo/delivery"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/store"
)

// Schema is the SQL that makes the table.
//
//go:embed schema.sql
var Schema string

// The table is polled, since LISTEN does not work through PgBouncer, and NOTIFY would make the
// application's commits wait for each other. The pause grows with the time since the last row.
const (
	shortestPause = 3 * time.Millisecond
	longestPause  = 100 * time.Millisecond
	idlePerPause  = 50
	retryPause    = 250 * time.Millisecond // after a failure, or while another node has the lease
)

// Config says where a Relay reads, and where it publishes.
type Config struct {
	URL           string // of the application's database
	MaxEventBytes int
	Delivery      *delivery.Service
	Store         *store.Store
	Log           *slog.Logger
}

// Relay moves rows from the outbox into pombo while it runs. It is also the collector of its metrics.
type Relay struct {
	Config
	lease lease

	mutex sync.Mutex
	db    *sqldb.DB // nil until the application's database has answered
}

// New returns a Relay. It does not connect, so that a node can start while the application's database is away.
func New(config Config) (*Relay, error) {
	parsed, err := sqldb.PostgresConfig(config.URL)
	if err != nil {
		return nil, err
	}
	conn := parsed.ConnConfig
	return &Relay{Config: config, lease: newLease(config.Store, fmt.Sprint(conn.Host, conn.Port, conn.Database, conn.User, conn.RuntimeParams["search_path"]))}, nil
}

func (r *Relay) connect(ctx context.Context) (db *sqldb.DB, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.db == nil {
		r.db, err = sqldb.Open(ctx, r.URL)
	}
	return r.db, err
}

// Run makes one pass after another until ctx ends.
func (r *Relay) Run(ctx context.Context) {
	defer r.close(context.WithoutCancel(ctx))
	var reader *reader // nil until this node has the lease and has checked the table
	lastRow, lastFailure := time.Now(), ""
	for pause := time.Duration(0); sleep(ctx, pause); {
		var result progress
		held, err := r.lease.hold(ctx, func() (err error) {
			if reader == nil {
				reader, err = r.newReader(ctx)
			}
			return err
		})
		if held {
			result, err = r.pass(ctx, reader)
		}
		if result != idle {
			lastRow = time.Now()
		}
		switch {
		case err != nil || !held:
			reader, pause = nil, retryPause // what it knew may not hold after a failover
		case result == behind:
			pause = 0
		default:
			pause = min(max(time.Since(lastRow)/idlePerPause, shortestPause), longestPause)
		}
		if ctx.Err() == nil {
			lastFailure = r.report(lastFailure, err)
		}
	}
}

// report logs a failure when it differs from the last one, and returns its text.
func (r *Relay) report(last string, err error) (failure string) {
	if err != nil {
		failure = cmp.Or(problem.From(err).Cause, err).Error()
	}
	switch {
	case failure == last:
	case err != nil:
		r.Log.Error("the outbox is not being published; its rows wait", "error", failure)
	default:
		r.Log.Info("the outbox has recovered")
	}
	return failure
}

func (r *Relay) close(ctx context.Context) {
	r.lease.release(ctx)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.db != nil {
		r.db.Close()
	}
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

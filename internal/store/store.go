// Package store keeps pombo's records in the database, where they are the truth.
// It does the bookkeeping, and its callers decide what a reply means or what to
// send next. schema.sql has the tables, and change.go the rule for writing to them.
package store

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/pombo/pombo/internal/batch"
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// Why a write was refused.
var (
	ErrStale    = errors.New("the tenant's subscriptions have changed")
	ErrIDTaken  = errors.New("an event id is taken")
	ErrQuota    = errors.New("the tenant has reached its quota")
	ErrFull     = errors.New("the database is full")
	ErrBusy     = errors.New("the database is not keeping up")
	ErrNotFound = errors.New("it is not in the database")
)

// Config is the operator's settings for the store.
type Config struct {
	MaxSize       int64 // bytes; zero leaves the disk as the only limit
	TenantBacklog int64 // bytes; zero is a quarter of the size limit
}

// Store is safe for concurrent use.
type Store struct {
	db     *sqldb.DB
	config Config
	id     string

	opened      time.Time
	clockOffset atomic.Int64 // the database's time, in microseconds, less the time since opened
	space       spaceGauge
	scrubDue    atomic.Bool
	flights     localFlights
	heavy       *semaphore.Weighted // the weight of the heavy acceptances in the queue
	acceptances *batch.Queue[*acceptance]

	stop    context.CancelFunc
	running sync.WaitGroup
}

// Open returns the store in a database, whose tables it creates if there are none.
func Open(ctx context.Context, db *sqldb.DB, config Config) (*Store, error) {
	s := &Store{db: db, opened: time.Now(), config: config, heavy: semaphore.NewWeighted(2 * groupWeight)}
	s.acceptances = batch.NewQueue(8192, groupWeight, (*acceptance).weight)
	s.acceptances.Patience = groupPatience
	if err := prepareSchema(ctx, db); err != nil {
		return nil, err
	}
	var err error
	if s.id, err = s.Meta(ctx, MetaID); err != nil {
		return nil, err
	}
	if err := errors.Join(s.SyncClock(ctx), s.MeasureSpace(ctx)); err != nil {
		return nil, err
	}
	s.scrubDue.Store(true) // the last process may have died between an erasure and its scrub
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.running.Go(func() { s.acceptances.Run(ctx, s.acceptGroup) })
	return s, nil
}

// Close stops accepting events. It leaves the database open.
func (s *Store) Close() {
	s.stop()
	s.running.Wait()
}

// DB returns the database, for the packages that have tables of their own in it.
func (s *Store) DB() *sqldb.DB { return s.db }

// ID tells this store's history from any other's. An import keeps it, so feed cursors stay valid.
func (s *Store) ID() string { return s.id }

// Now returns the time by the database's clock, which all nodes share. It counts on
// from the last SyncClock, so a jump of this node's own clock does not move it.
func (s *Store) Now() webhook.Time {
	return webhook.Time(s.clockOffset.Load()).Add(time.Since(s.opened))
}

// SyncClock sets Now by the database's clock.
func (s *Store) SyncClock(ctx context.Context) error {
	asked := time.Since(s.opened)
	theirs, err := s.db.Now(ctx)
	if err != nil {
		return err
	}
	// The database read its clock at some moment during the call, which bounds the
	// offset. It moves only as far as it must, so that the network's jitter never moves it.
	least, most := theirs.Add(-time.Since(s.opened)).UnixMicro(), theirs.Add(-asked).UnixMicro()+1
	offset := cmp.Or(s.clockOffset.Load(), s.opened.UnixMicro())
	s.clockOffset.Store(min(max(offset, least), most))
	return nil
}

// Probe returns an error unless the database takes a write.
func (s *Store) Probe(ctx context.Context) error {
	return s.db.Write(ctx, func(tx *sqldb.Tx) error {
		tx.Exec("DELETE FROM pombo_meta WHERE name = ''")
		return nil
	})
}

// read runs a query that has a result.
func read[T any](ctx context.Context, s *Store, query func(*sqldb.Tx) T) (result T, err error) {
	err = s.db.Read(ctx, func(tx *sqldb.Tx) error {
		result = query(tx)
		return nil
	})
	return result, err
}

// readAtOnce runs a few short queries whose results must agree with each other.
func (s *Store) readAtOnce(ctx context.Context, queries func(*sqldb.Tx)) error {
	ctx, cancel := context.WithTimeout(ctx, sqldb.Timeout)
	defer cancel()
	return s.db.Snapshot(ctx, func(tx *sqldb.Tx) error {
		queries(tx)
		return nil
	})
}

package store

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// About what a row and its index entries take, beside an event's data and a delivery's attempts.
const (
	storedPerEvent    = 300
	storedPerDelivery = 300
)

const (
	logRoom           = 40 << 20 // of the disk, for SQLite's write-ahead log
	storedPerFreeByte = 8        // so a tenant that holds everything leaves a ninth of the room to others
	largestReserve    = 1 << 30
	unlimitedBacklog  = 10 << 30 // a tenant's quota when the database has no limit
)

// Space is how much the database holds, in bytes.
type Space struct {
	Used  int64
	Limit int64 // the smaller of Config.MaxSize and what fits on the disk; zero for none
}

// Share returns the part of the limit that is used.
func (s Space) Share() float64 {
	if s.Limit == 0 {
		return 0
	}
	return float64(s.Used) / float64(s.Limit)
}

// Full reports whether events are refused. The last tenth of the limit, or the last
// GiB, is kept for the results of deliveries and for clean-up.
func (s Space) Full() bool { return s.Limit != 0 && s.left() <= 0 }

func (s Space) left() int64 { return s.Limit - min(s.Limit/10, largestReserve) - s.Used }

type spaceGauge struct{ used, limit atomic.Int64 }

// Space returns the last measurement, plus what this node has accepted since.
func (s *Store) Space() Space { return Space{s.space.used.Load(), s.space.limit.Load()} }

// MeasureSpace renews what Space returns.
func (s *Store) MeasureSpace(ctx context.Context) error {
	file, err := s.db.Space(ctx)
	space := Space{file.Used, s.config.MaxSize}
	if s.db.File() != "" {
		fits := max(file.Used+file.Free-logRoom, 1)
		space.Limit = min(cmp.Or(space.Limit, fits), fits)
	} else {
		// PostgreSQL's files do not shrink when rows expire, so they cannot tell when there is room again.
		space.Used, err = read(ctx, s, func(tx *sqldb.Tx) (stored int64) {
			tx.Get("SELECT CAST(COALESCE(SUM(stored), 0) AS BIGINT) FROM pombo_tenants").Scan(&stored)
			return stored
		})
	}
	if err == nil {
		s.space.used.Store(space.Used)
		s.space.limit.Store(space.Limit)
	}
	return err
}

// RoomError says which tenant had no room, and wraps ErrFull or ErrQuota.
type RoomError struct {
	Tenant string
	Cause  error
}

func (e *RoomError) Error() string { return e.Cause.Error() }
func (e *RoomError) Unwrap() error { return e.Cause }

// CheckRoom returns a RoomError if a tenant may add no more deliveries. As the
// database fills, the tenants that hold the most are refused first.
func (s *Store) CheckRoom(tenant *webhook.Tenant) error {
	switch space := s.Space(); {
	case tenant.Name == webhook.NoticeTenant:
		return nil
	case space.Full(), space.Limit != 0 && tenant.Stored > storedPerFreeByte*space.left():
		return &RoomError{tenant.Name, ErrFull}
	case tenant.Backlog >= cmp.Or(s.config.TenantBacklog, (space.Limit+3)/4, unlimitedBacklog):
		return &RoomError{tenant.Name, ErrQuota}
	}
	return nil
}

// Scrub removes the copies of erased data from the database's files, if anything
// has been erased since it last succeeded.
func (s *Store) Scrub(ctx context.Context) error {
	if !s.scrubDue.Swap(false) {
		return nil
	}
	err := s.db.Scrub(ctx)
	if err != nil {
		s.scrubDue.Store(true)
	}
	return err
}

package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/pombo/pombo/internal/sqldb"
)

const (
	metaRestoring     = "restoring" // names the source of an unfinished restore
	metaRestoredPages = "restored_pages"
)

// Why a store cannot be served or restored into.
var (
	ErrNotEmpty     = errors.New("the database is not empty; import into a new --data-dir, or an empty --database")
	ErrOtherRestore = errors.New("the database holds part of another export, or of an upgrade; finish that one, or start again with an empty database")
	ErrRestoring    = errors.New("the database holds part of an export or of an upgrade: wait for pombo import to end or, " +
		"if it was cut short, run it again with the same file; an upgrade goes on when pombo serve is given the same flags")
)

// Restore fills an empty database from an export or from format 1. No node can join
// until it has ended. Each of its steps is safe to repeat, in any number of
// processes at once, so one that was cut short is simply run again.
type Restore struct {
	store  *Store
	source string
	pages  int
}

// Restoring reports whether the store holds an unfinished restore.
func (s *Store) Restoring(ctx context.Context) (bool, error) {
	source, err := s.Meta(ctx, metaRestoring)
	return source != "", err
}

// HasServed reports whether any node has ever joined.
func (s *Store) HasServed(ctx context.Context) (bool, error) {
	partitions, err := s.Meta(ctx, metaPartitions)
	return partitions != "", err
}

// BeginRestore starts or resumes the restore of a source. facts are stored as Meta returns them.
func (s *Store) BeginRestore(ctx context.Context, source string, facts map[string]string) (*Restore, error) {
	return &Restore{store: s, source: source}, s.db.Write(ctx, func(tx *sqldb.Tx) error {
		tx.Lock("nodes")
		if begun := getMeta(tx, metaRestoring); begun == source {
			return nil
		} else if begun != "" {
			return ErrOtherRestore
		}
		for _, table := range exportedTables {
			if tx.Get("SELECT 1 FROM " + table.name + " LIMIT 1").Scan(new(int)) {
				return ErrNotEmpty
			}
		}
		// The lock on a SQLite file has shown that no node is running.
		if s.db.File() == "" && tx.Get("SELECT 1 FROM pombo_nodes WHERE expires > $1", s.Now()).Scan(new(int)) {
			return fmt.Errorf("%w; stop them first", ErrOtherNodes)
		}
		for name, value := range facts {
			setMeta(tx, name, value)
		}
		setMeta(tx, metaRestoring, source)
		return nil
	})
}

func (r *Restore) step(ctx context.Context, work func(*change) error) error {
	return r.store.change(ctx, nil, func(c *change) error {
		// No node is running, so this one lock stands for those of all tenants.
		if c.Lock("nodes"); getMeta(c.Tx, metaRestoring) != r.source {
			return errors.New("another process has finished filling the database")
		}
		return work(c)
	})
}

// Check returns an error unless the store holds what was read from the source.
func (r *Restore) Check(ctx context.Context, want Tally) error {
	return r.store.db.Snapshot(ctx, func(tx *sqldb.Tx) error {
		if got := tally(tx); got != want {
			return fmt.Errorf("the copy does not add up: the database has %+v, and the source has %+v", got, want)
		}
		return nil
	})
}

// End lets nodes join.
func (r *Restore) End(ctx context.Context) error {
	return r.step(ctx, func(c *change) error {
		c.Exec("DELETE FROM pombo_meta WHERE name IN ($1, $2)", metaRestoring, metaRestoredPages)
		return nil
	})
}

// Reload reads the id and the size again, which a restore changes. Nothing else may use the store meanwhile.
func (s *Store) Reload(ctx context.Context) (err error) {
	if s.id, err = s.Meta(ctx, MetaID); err != nil {
		return err
	}
	return s.MeasureSpace(ctx)
}

// Tally counts what a store holds, apart from erased tenants.
type Tally struct {
	Tenants       int64 `json:"tenants"`
	Subscriptions int64 `json:"subscriptions"`
	Events        int64 `json:"events"`
	DataBytes     int64 `json:"data_bytes"` // compressed
	Deliveries    int64 `json:"deliveries"`
	Pending       int64 `json:"pending"`
	AttemptBytes  int64 `json:"attempt_bytes"`
}

func tally(tx *sqldb.Tx) (t Tally) {
	tx.Get("SELECT COUNT(*) FROM pombo_tenants WHERE erased = 0").Scan(&t.Tenants)
	tx.Get("SELECT COUNT(*) FROM pombo_subscription_settings").Scan(&t.Subscriptions)
	tx.Get("SELECT COUNT(*), COALESCE(SUM(length(data)), 0) FROM pombo_event_log"+ofLiveTenants).Scan(&t.Events, &t.DataBytes)
	tx.Get("SELECT COUNT(*), COUNT(*) FILTER (WHERE finished = 0), COALESCE(SUM(length(attempts)), 0) FROM pombo_delivery_log"+ofLiveTenants).
		Scan(&t.Deliveries, &t.Pending, &t.AttemptBytes)
	return t
}

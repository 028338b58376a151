// Package sqldb runs one dialect of SQL on SQLite and on PostgreSQL.
//
// Statements are written as PostgreSQL takes them, with $1, $2 and so on. Values
// are integers, text and bytes. sqlite.go and postgres.go hold what differs.
package sqldb

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/problem"
)

// Timeout turns a stalled database into an error.
const Timeout = 8 * time.Second

// DB is safe for concurrent use.
type DB struct{ engine }

// An engine is one kind of database.
type engine interface {
	begin(ctx context.Context, mode mode) (session, error)

	// File returns the path of a SQLite database, or "" for PostgreSQL.
	File() string
	// Now reads the database's clock.
	Now(ctx context.Context) (time.Time, error)
	// Space measures the database's file. It is zero for PostgreSQL, whose disk pombo cannot see.
	Space(ctx context.Context) (Space, error)
	// Scrub removes the copies of deleted data that pombo is able to reach.
	Scrub(ctx context.Context) error
	// Close waits for transactions that are under way.
	Close()
}

// Space is a database's use of its disk, in bytes.
type Space struct {
	Used int64 // by live data
	Free int64 // inside the file and on its disk
}

type mode int

const (
	reading mode = iota
	snapshot
	writing
)

// Open opens the database at a postgres:// URL, or in a file, which it creates if need be.
func Open(ctx context.Context, location string) (*DB, error) {
	var opened engine
	var err error
	switch location = strings.TrimSpace(location); {
	case IsPostgres(location):
		opened, err = openPostgres(ctx, location)
	case location == "", strings.Contains(location, "://"), strings.Contains(location, "password="), strings.HasPrefix(location, "postgres:"):
		err = errors.New("must be a postgres:// URL or the path of a file")
	default:
		opened, err = openSQLite(ctx, location)
	}
	if err != nil {
		return nil, err
	}
	return &DB{opened}, nil
}

// Read runs queries. Each sees every write that had committed before Read began,
// but a later query may see more than an earlier one.
func (db *DB) Read(ctx context.Context, work func(*Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	return db.run(ctx, reading, work)
}

// Snapshot runs queries that all see the same moment, for as long as they take.
func (db *DB) Snapshot(ctx context.Context, work func(*Tx) error) error {
	return db.run(ctx, snapshot, work)
}

// Write runs a transaction, and returns once it is on disk. An error from work
// rolls it back. After a failure of the database it may have committed all the same.
func (db *DB) Write(ctx context.Context, work func(*Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	return db.run(ctx, writing, work)
}

// run reports a failure of the database ahead of work's own error, so that an
// outage never looks like a missing row.
func (db *DB) run(ctx context.Context, mode mode, work func(*Tx) error) error {
	session, err := db.begin(ctx, mode)
	if err != nil {
		return unavailable(err)
	}
	defer session.release()
	tx := &Tx{session: session}
	if err = work(tx); err == nil && tx.err == nil {
		tx.err = session.commit()
	}
	if tx.err != nil {
		return unavailable(tx.err)
	}
	return err
}

func unavailable(err error) error { return problem.Unavailable("the database", err) }

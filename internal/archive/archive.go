// Package archive keeps finished events in SQLite or PostgreSQL, one row each.
// Both run the same SQL; a dialect holds the little that differs.
package archive

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/problem"
)

// Time limits turn a stalled database into an error.
const (
	readTimeout  = 5 * time.Second
	writeTimeout = 20 * time.Second
)

// Archive implements history.Archive. It is safe for concurrent use.
type Archive struct {
	dialect
	id                        string
	readTimeout, writeTimeout time.Duration
}

// A dialect is a database with what is particular to it.
type dialect struct {
	readers *sql.DB
	writer  *sql.DB // one connection, so that this node's writers queue fairly

	translate        func(query string) string
	find             func(lookup) query // a condition that holds for the rows that are looked up
	rowsPerStatement int
	tableIsIndex     string // ends a table that is kept as its primary key alone
	lockSchema       string // keeps other nodes from migrating until the transaction ends
	measure          string // an expression for the bytes on disk
	scrub            func(context.Context) error
}

// Open opens the archive at a postgres:// URL or in a file, and creates or
// upgrades its tables.
func Open(ctx context.Context, location string) (*Archive, error) {
	d, err := dialectOf(ctx, location)
	if err != nil {
		return nil, fmt.Errorf("--archive: %w", err)
	}
	d.writer.SetMaxOpenConns(1)
	a := &Archive{dialect: d, readTimeout: readTimeout, writeTimeout: writeTimeout}
	if err := a.migrate(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("--archive: %w", err), a.Close())
	}
	return a, nil
}

func dialectOf(ctx context.Context, location string) (dialect, error) {
	scheme, rest, isURL := strings.Cut(strings.TrimSpace(location), "://")
	switch scheme = strings.ToLower(scheme); {
	case isURL && (scheme == "postgres" || scheme == "postgresql"):
		return postgres("postgres://" + rest)
	case isURL || scheme == "" || strings.Contains(scheme, "password=") || strings.HasPrefix(scheme, "postgres:"):
		return dialect{}, errors.New("must be a postgres:// URL or the path of a file")
	}
	return sqlite(ctx, location)
}

// ID tells this archive from any other.
func (a *Archive) ID() string { return a.id }

// Close waits for queries under way.
func (a *Archive) Close() error { return errors.Join(a.readers.Close(), a.writer.Close()) }

// Stats is the size of an archive.
type Stats struct {
	Events int64
	Bytes  int64 // on disk, with freed space that waits to be used again
}

// Stats reads counters, so it is cheap at any size.
func (a *Archive) Stats(ctx context.Context) (stats Stats, err error) {
	err = a.read(ctx, query{text: "SELECT events, " + a.measure + " FROM pombo_archive"}, func(row *sql.Rows) error {
		return row.Scan(&stats.Events, &stats.Bytes)
	})
	return stats, err
}

// unavailable leaves an error alone if it already names its cause to the caller.
func unavailable(err error) error {
	if _, named := errors.AsType[*problem.Problem](err); named {
		return err
	}
	return problem.Unavailable("the archive", err)
}

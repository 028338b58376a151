package archive

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"time"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

const (
	sqliteReaders  = 4
	readerSettings = "_pragma=busy_timeout(20000)&_pragma=query_only(1)"
	// A commit is on disk before it returns, and what is deleted is overwritten.
	// Large checkpoints copy an index page that many commits change only once.
	writerSettings = "_pragma=busy_timeout(20000)&_txlock=immediate&_pragma=synchronous(FULL)&_pragma=secure_delete(ON)" +
		"&_pragma=cache_size(-16384)&_pragma=temp_store(MEMORY)&_pragma=wal_autocheckpoint(8192)&_pragma=journal_size_limit(67108864)"
)

func sqlite(ctx context.Context, path string) (d dialect, err error) {
	if err := createPrivate(path); err != nil {
		return d, err
	}
	open := func(settings string) *sql.DB {
		db, _ := sql.Open("sqlite", "file:"+url.PathEscape(path)+"?"+settings) // it connects later
		return db
	}
	writer := open(writerSettings)
	if err := useLog(ctx, writer); err != nil {
		return d, errors.Join(&fs.PathError{Op: "open", Path: path, Err: err}, writer.Close())
	}
	readers := open(readerSettings)
	readers.SetMaxOpenConns(sqliteReaders)
	readers.SetMaxIdleConns(sqliteReaders)
	return dialect{
		readers: readers, writer: writer,
		translate:        func(query string) string { return query },
		find:             findInList,
		rowsPerStatement: 50,
		tableIsIndex:     "WITHOUT ROWID",
		lockSchema:       "SELECT 1", // a transaction has the file to itself
		measure:          "(SELECT page_count * page_size FROM pragma_page_count, pragma_page_size)",
		scrub:            func(ctx context.Context) error { return emptyLog(ctx, writer) },
	}, nil
}

func findInList(l lookup) query {
	return l.scope.then("AND "+l.column+" IN ("+repeat("?", len(l.values))+")", l.values...)
}

// createPrivate never opens a file that exists: closing it would drop this
// process's SQLite locks. SQLite gives its other files the same permissions.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

// useLog turns on the write-ahead log, with which readers never wait. Processes
// that do so together get "busy" at once, despite the timeout.
func useLog(ctx context.Context, db *sql.DB) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	for {
		_, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		if failure, ok := errors.AsType[*driver.Error](err); !ok || failure.Code()&0xff != codes.SQLITE_BUSY {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// emptyLog overwrites the file's old pages, and drops the log's copies of them.
func emptyLog(ctx context.Context, db *sql.DB) error {
	var blocked bool
	var pages, copied int
	err := db.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&blocked, &pages, &copied)
	if blocked {
		return errors.New("another program is reading the file, so erased data is still in its log")
	}
	return err
}

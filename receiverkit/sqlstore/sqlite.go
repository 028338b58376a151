package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"time"

	"github.com/pombo/pombo/receiverkit/internal/attempt"
)

// A commit is on disk before it returns, and a writer waits for another process rather than fail.
const sqliteSettings = "_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_txlock=immediate"

const (
	sqliteBusy      = 5 // SQLITE_BUSY
	sqliteBusyPause = 10 * time.Millisecond
)

// OpenSQLite opens a database file with the settings that a Store needs, and creates it, readable
// by its owner only, if it is missing. Import the driver yourself:
//
//	import _ "modernc.org/sqlite"
func OpenSQLite(ctx context.Context, path string) (*sql.DB, error) {
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(path)+"?"+sqliteSettings)
	if err != nil {
		return nil, err
	}
	// Queueing for one connection is fairer and quicker than polling for SQLite's one write lock.
	db.SetMaxOpenConns(1)

	// Processes that switch a new file to WAL together get "busy" at once, despite the timeout.
	err = db.PingContext(ctx)
	for isBusy(err) && attempt.Pause(ctx, sqliteBusyPause) {
		err = db.PingContext(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), db.Close())
	}
	return db, nil
}

// createPrivate never opens a file that exists: closing it would drop this process's SQLite locks.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

func isBusy(err error) bool {
	var coded interface{ Code() int }
	return errors.As(err, &coded) && coded.Code()&0xff == sqliteBusy
}

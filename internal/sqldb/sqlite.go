package sqldb

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"time"

	modernc "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

const (
	sqliteReaders  = 8
	readerSettings = "_pragma=busy_timeout(5000)&_pragma=query_only(1)&_pragma=temp_store(MEMORY)"
	// A commit is on disk before it returns, and what is deleted is overwritten.
	// Large checkpoints copy an index page only once, however many commits changed it.
	writerSettings = "_pragma=busy_timeout(5000)&_pragma=synchronous(FULL)&_pragma=secure_delete(ON)" +
		"&_pragma=cache_size(-16384)&_pragma=temp_store(MEMORY)&_pragma=wal_autocheckpoint(8192)&_pragma=journal_size_limit(67108864)"
)

// sqlite has one connection that writes, so that writers queue in order of arrival.
type sqlite struct {
	path            string
	readers, writer *sqlitePool
}

func openSQLite(ctx context.Context, path string) (*sqlite, error) {
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	_, _ = modernc.Fdatasync(true) // as durable as fsync and faster, where the system has it
	s := &sqlite{path, newSQLitePool(path, readerSettings, sqliteReaders), newSQLitePool(path, writerSettings, 1)}
	if err := s.useLog(ctx); err != nil {
		s.Close()
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return s, nil
}

// createPrivate never opens a file that exists, because closing it would drop this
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
// that do so at the same moment get "busy" at once, despite the timeout.
func (s *sqlite) useLog(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	for {
		err := s.writer.use(ctx, func(c *sqliteConn) error { return c.exec("PRAGMA journal_mode = WAL", nil) })
		if failure, ok := errors.AsType[*modernc.Error](err); !ok || failure.Code()&0xff != codes.SQLITE_BUSY {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (s *sqlite) begin(ctx context.Context, mode mode) (session, error) {
	pool, begin := s.readers, "BEGIN"
	if mode == writing {
		pool, begin = s.writer, "BEGIN IMMEDIATE"
	}
	conn, err := pool.acquire(ctx)
	if err != nil {
		return nil, err
	}
	conn.inTransaction = true
	if err := conn.exec(begin, nil); err != nil {
		conn.release()
		return nil, err
	}
	return conn, nil
}

func (s *sqlite) File() string { return s.path }

func (s *sqlite) Now(context.Context) (time.Time, error) { return time.Now(), nil }

func (s *sqlite) Space(ctx context.Context) (space Space, err error) {
	const pages = "SELECT (page_count - freelist_count) * page_size, freelist_count * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
	if err := s.readers.use(ctx, func(c *sqliteConn) error { return c.get(pages, nil, &space.Used, &space.Free) }); err != nil {
		return space, unavailable(err)
	}
	onDisk, err := freeOnDisk(s.path)
	space.Free += onDisk
	return space, err
}

// Scrub overwrites the file's old pages, and drops the log's copies of them.
// Writers wait meanwhile, so it gives up quickly if a long read is in the way.
func (s *sqlite) Scrub(ctx context.Context) error {
	return s.writer.use(ctx, func(c *sqliteConn) error {
		var blocked bool
		err := errors.Join(
			c.exec("PRAGMA busy_timeout = 20", nil),
			c.get("PRAGMA wal_checkpoint(TRUNCATE)", nil, &blocked, new(int), new(int)),
			c.exec("PRAGMA busy_timeout = 5000", nil))
		if blocked {
			return errors.New("the database is being read, so erased data is still in its log")
		}
		return err
	})
}

func (s *sqlite) Close() {
	s.readers.close()
	s.writer.close()
}

// A sqlitePool keeps its connections open, because each has its own prepared statements.
type sqlitePool struct {
	source string
	idle   chan *sqliteConn
}

func newSQLitePool(path, settings string, size int) *sqlitePool {
	pool := &sqlitePool{"file:" + url.PathEscape(path) + "?" + settings, make(chan *sqliteConn, size)}
	for range size {
		pool.idle <- &sqliteConn{pool: pool}
	}
	return pool
}

func (p *sqlitePool) acquire(ctx context.Context) (*sqliteConn, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case conn, open := <-p.idle:
		if !open {
			return nil, fs.ErrClosed
		}
		if err := conn.connect(); err != nil {
			conn.release()
			return nil, err
		}
		return conn, nil
	}
}

func (p *sqlitePool) use(ctx context.Context, work func(*sqliteConn) error) error {
	conn, err := p.acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.release()
	return work(conn)
}

func (p *sqlitePool) close() {
	for range cap(p.idle) {
		(<-p.idle).disconnect()
	}
	close(p.idle)
}

package format1

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// An archive holds the finished events that have left Redis. A nil one holds none.
type archive struct {
	db     *sqldb.DB
	id     string
	events int64
	file   string // if it has a file to itself, and so is not in the new database
}

// archiveIn returns the archive whose tables are in a database, or nil.
func archiveIn(ctx context.Context, db *sqldb.DB) (a *archive, err error) {
	err = db.Read(ctx, func(tx *sqldb.Tx) error {
		if tx.HasTable("pombo_archive") {
			a = &archive{db: db}
			tx.Get("SELECT id, events FROM pombo_archive").Scan(&a.id, &a.events)
		}
		return nil
	})
	return a, err
}

// archiveAt returns the archive with an id if it is in a file, or else nil.
func archiveAt(ctx context.Context, file, id string) (*archive, error) {
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	db, err := sqldb.Open(ctx, file)
	if err != nil {
		return nil, err
	}
	a, err := archiveIn(ctx, db)
	if err != nil || a == nil || a.id != id {
		db.Close()
		return nil, err
	}
	a.file = file
	return a, nil
}

func (a *archive) close() {
	if a != nil && a.file != "" && a.db != nil {
		a.db.Close()
		a.db = nil
	}
}

// page returns a tenant's next events after a position, oldest first.
func (a *archive) page(ctx context.Context, tenant string, after webhook.Position) (records []*record, err error) {
	if a == nil {
		return nil, nil
	}
	const next = " FROM pombo_events WHERE tenant = $1 AND position > $2 ORDER BY position LIMIT $3"
	err = a.db.Read(ctx, func(tx *sqldb.Tx) error {
		count, weight := 0, 0
		for row := range tx.Query("SELECT length(description) + COALESCE(length(data), 0)"+next, []byte(tenant), after, pageLength) {
			var size int
			row.Scan(&size)
			if count, weight = count+1, weight+size; weight >= pageWeight {
				break
			}
		}
		if count == 0 {
			return nil
		}
		for row := range tx.Query("SELECT position, description, data"+next, []byte(tenant), after, count) {
			var position webhook.Position
			var description, data []byte
			row.Scan(&position, &description, &data)
			r, err := unpack(position, description, data)
			if err != nil {
				return err
			}
			records = append(records, r)
		}
		return nil
	})
	return records, err
}

// remove deletes the archive's file, or its tables. It leaves a schema version that format 1's nodes refuse.
func (a *archive) remove(ctx context.Context) error {
	switch {
	case a == nil:
		return nil
	case a.file != "":
		a.close() // which removes its log
		return os.Remove(a.file)
	}
	// The store scrubs the database's files once it runs.
	return a.db.Write(ctx, func(tx *sqldb.Tx) error {
		tx.Lock("schema")
		tx.Exec("INSERT INTO pombo_migrations (version) VALUES (2) ON CONFLICT DO NOTHING")
		for _, table := range []string{"pombo_events", "pombo_deliveries", "pombo_erasures", "pombo_archive"} {
			tx.Exec("DROP TABLE IF EXISTS " + table)
		}
		return nil
	})
}

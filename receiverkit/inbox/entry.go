package inbox

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/pombo/pombo/receiverkit"
)

// Status is how far an entry has got.
type Status string

// The statuses of an entry.
const (
	Pending Status = "pending" // waiting for an attempt, or in one
	Done    Status = "done"
	Failed  Status = "failed" // out of attempts, until it is reprocessed
)

// Entry is a saved event and its progress. Times are kept to the microsecond.
type Entry struct {
	receiverkit.Event

	Status      Status
	ReceivedAt  time.Time
	Attempts    int       // those that ended, since it was received or reprocessed
	LastError   string    // of the latest attempt; it may quote the payload, so escape it for display
	NextAttempt time.Time // zero unless it is pending and waiting
}

const entryColumns = `source, tenant, id, type, happened_at, header, data, body,
	status, received_at, attempts, last_error, running, due_at`

// entries runs a statement that yields entryColumns.
func (b *Inbox) entries(ctx context.Context, statement string, args ...any) ([]Entry, error) {
	rows, err := b.store.DB().QueryContext(ctx, statement, args...)
	if err != nil {
		return nil, fmt.Errorf("read the inbox: %w", err)
	}
	defer rows.Close()

	var entries []Entry
	for rows.Next() {
		entry, err := scanEntry(rows)
		if err != nil {
			return nil, fmt.Errorf("read the inbox: %w", err)
		}
		entries = append(entries, entry)
	}
	return entries, rows.Err()
}

func scanEntry(rows *sql.Rows) (Entry, error) {
	var (
		e                      Entry
		happenedAt, receivedAt int64
		header, data           []byte
		running                bool
		dueAt                  sql.NullInt64
	)
	err := rows.Scan(&e.Source, &e.Tenant, &e.ID, &e.Type, &happenedAt, &header, &data, &e.Body,
		&e.Status, &receivedAt, &e.Attempts, &e.LastError, &running, &dueAt)
	if err != nil {
		return Entry{}, err
	}
	e.Data, e.Time, e.ReceivedAt = data, time.UnixMicro(happenedAt).UTC(), time.UnixMicro(receivedAt).UTC()
	if e.Status == Pending && !running {
		e.NextAttempt = time.UnixMicro(dueAt.Int64).UTC()
	}
	err = json.Unmarshal(header, &e.Header)
	e.Test, e.UnreadTime = e.Header[testExtra] != nil, e.Header.Get(unreadTimeExtra)
	delete(e.Header, testExtra)
	delete(e.Header, unreadTimeExtra)
	return e, err
}

// Fields that few events have are saved among the headers, so that a table which exists needs no
// new columns. No header's name can start with a colon.
const (
	testExtra       = ":test"
	unreadTimeExtra = ":unread-time"
)

func withExtras(header http.Header, event receiverkit.Event) http.Header {
	if event.Test {
		header[testExtra] = []string{"true"}
	}
	if event.UnreadTime != "" {
		header[unreadTimeExtra] = []string{event.UnreadTime}
	}
	return header
}

func rowsAffected(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Package inbox saves webhooks in SQL, so that they can be answered at once, and processes them
// in the background with retries. Any number of processes can share an inbox, and a crash loses
// nothing that was answered.
//
// A handler runs at least once for each event, outside any transaction. What it does inside the
// store's Once happens exactly once.
package inbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/pombo/pombo/receiverkit"
	"github.com/pombo/pombo/receiverkit/sqlstore"
)

// Times are Unix microseconds. An entry has a due_at for as long as it needs a worker: for its next
// attempt, for its alarm once it has failed, or, while it is running, in case its worker dies.
var schema = []string{
	`CREATE TABLE IF NOT EXISTS receiverkit_inbox (
		key         TEXT PRIMARY KEY,
		source      TEXT NOT NULL,
		tenant      TEXT NOT NULL,
		id          TEXT NOT NULL,
		type        TEXT NOT NULL,
		happened_at BIGINT NOT NULL,
		received_at BIGINT NOT NULL,
		due_at      BIGINT,
		status      TEXT NOT NULL DEFAULT 'pending',
		running     BOOLEAN NOT NULL DEFAULT FALSE,
		attempts    INTEGER NOT NULL DEFAULT 0,
		last_error  TEXT NOT NULL DEFAULT '',
		header      TEXT NOT NULL,
		data        BYTEA,
		body        BYTEA
	)`,
	`CREATE INDEX IF NOT EXISTS receiverkit_inbox_by_due ON receiverkit_inbox (due_at) WHERE due_at IS NOT NULL`,
	`CREATE INDEX IF NOT EXISTS receiverkit_inbox_by_id ON receiverkit_inbox (id)`,
	`CREATE INDEX IF NOT EXISTS receiverkit_inbox_by_age ON receiverkit_inbox (received_at, key)`,
	`CREATE INDEX IF NOT EXISTS receiverkit_inbox_by_status ON receiverkit_inbox (status, received_at, key)`,
}

// credentialName errs towards dropping a header, since proxies and senders invent their own.
var credentialName = regexp.MustCompile(`(?i)auth|cookie|credential|hmac|jwt|key|pass|secret|session|signature|token`)

// Inbox is a durable queue of webhooks.
type Inbox struct {
	store *sqlstore.Store
	wake  chan struct{}
}

// New returns the inbox in store's database, creating its table if it is missing.
func New(ctx context.Context, store *sqlstore.Store) (*Inbox, error) {
	if err := store.CreateSchema(ctx, schema...); err != nil {
		return nil, err
	}
	return &Inbox{store: store, wake: make(chan struct{}, 1)}, nil
}

// Receiver returns an endpoint that saves what verifier accepts, and answers 200 once it is saved.
func (b *Inbox) Receiver(verifier *receiverkit.Verifier, options receiverkit.Options) *receiverkit.Receiver {
	options.HandlerDeduplicates = true
	return receiverkit.New(verifier, b.Save, options)
}

// Save queues an event, without any header whose name suggests a credential. It returns
// receiverkit.ErrDuplicate if the inbox has the event already.
func (b *Inbox) Save(ctx context.Context, event receiverkit.Event) error {
	header, err := json.Marshal(withExtras(withoutCredentials(event.Header), event))
	if err != nil {
		return err
	}
	err = b.change(ctx, `
		INSERT INTO receiverkit_inbox (key, source, tenant, id, type, happened_at, received_at, due_at, header, data, body)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $7, $8, $9, $10)
		ON CONFLICT (key) DO NOTHING`,
		event.Key(), event.Source, event.Tenant, event.ID, event.Type, event.Time.UnixMicro(), time.Now().UnixMicro(),
		string(header), []byte(event.Data), event.Body)
	if errors.Is(err, errNoChange) {
		return receiverkit.ErrDuplicate
	} else if err != nil {
		return fmt.Errorf("%w: %w", receiverkit.ErrUnavailable, err)
	}
	b.wakeWorker()
	return nil
}

func withoutCredentials(header http.Header) http.Header {
	kept := http.Header{}
	for name, values := range header {
		if !credentialName.MatchString(name) {
			kept[name] = values
		}
	}
	return kept
}

// wakeWorker spares a worker in this process the wait for its next poll.
func (b *Inbox) wakeWorker() {
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

var errNoChange = errors.New("no entry was changed")

// change runs a statement, and returns errNoChange if it touched no row.
func (b *Inbox) change(ctx context.Context, statement string, args ...any) error {
	rows, err := rowsAffected(b.store.DB().ExecContext(ctx, statement, args...))
	if err == nil && rows == 0 {
		return errNoChange
	}
	return err
}

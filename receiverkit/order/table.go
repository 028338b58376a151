package order

import (
	"bytes"
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/gob"
	"fmt"
	"slices"
	"time"

	"github.com/pombo/pombo/receiverkit"
)

// happened_at is in Unix microseconds. waiting is gob, because JSON would reformat the payloads.
var schema = []string{
	`CREATE TABLE IF NOT EXISTS receiverkit_entities (
		kind        TEXT NOT NULL,
		key         TEXT NOT NULL,
		state       TEXT NOT NULL,
		happened_at BIGINT NOT NULL,
		waiting     BYTEA,
		PRIMARY KEY (kind, key)
	)`,
	`CREATE INDEX IF NOT EXISTS receiverkit_entities_waiting ON receiverkit_entities (kind) WHERE waiting IS NOT NULL`,
}

// Waiting returns the changes that came early and are still kept. One that has waited long means
// that the event before it was lost.
func (g *Guard) Waiting(ctx context.Context) ([]Change, error) {
	rows, err := g.store.DB().QueryContext(ctx,
		`SELECT waiting FROM receiverkit_entities WHERE kind = $1 AND waiting IS NOT NULL ORDER BY key`, g.kind)
	if err != nil {
		return nil, fmt.Errorf("list early changes: %w", err)
	}
	defer rows.Close()

	var all []Change
	for rows.Next() {
		var waiting changeList
		if err := rows.Scan(&waiting); err != nil {
			return nil, fmt.Errorf("list early changes: %w", err)
		}
		all = append(all, waiting...)
	}
	return all, rows.Err()
}

// lock loads an entity with an upsert, which locks its row even if it had none.
func (g *Guard) lock(ctx context.Context, tx *sql.Tx, change Change) (entity, error) {
	e := entity{key: receiverkit.Event{Source: change.Event.Source, Tenant: change.Event.Tenant, ID: change.Entity}.Key()}
	var happenedAt int64
	err := tx.QueryRowContext(ctx, `
		INSERT INTO receiverkit_entities (kind, key, state, happened_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (kind, key) DO UPDATE SET kind = excluded.kind
		RETURNING state, happened_at, waiting`,
		g.kind, e.key, New, time.Time{}.UnixMicro()).Scan(&e.last.State, &happenedAt, (*changeList)(&e.waiting))
	e.last.Time = time.UnixMicro(happenedAt)
	return e, err
}

func (g *Guard) save(ctx context.Context, tx *sql.Tx, e entity) error {
	_, err := tx.ExecContext(ctx,
		`UPDATE receiverkit_entities SET state = $1, happened_at = $2, waiting = $3 WHERE kind = $4 AND key = $5`,
		e.last.State, e.last.Time.UnixMicro(), changeList(e.waiting), g.kind, e.key)
	return err
}

// changeList is the waiting column, which is NULL when there are none.
type changeList []Change

func (l changeList) Value() (driver.Value, error) {
	if len(l) == 0 {
		return nil, nil
	}
	stored := slices.Clone(l)
	for i := range stored {
		stored[i].Event.Header = nil // may hold credentials
	}
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(stored)
	return encoded.Bytes(), err
}

func (l *changeList) Scan(column any) error {
	encoded, ok := column.([]byte)
	if !ok {
		return nil
	}
	return gob.NewDecoder(bytes.NewReader(encoded)).Decode(l)
}

// Package audit keeps the trail of who changed what, and who read a secret.
package audit

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"net/http"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/pombo/pombo/internal/actor"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/sqldb"
)

// Retention is how long an entry is kept.
const Retention = 400 * 24 * time.Hour

// Columns are those of the trail's table.
const Columns = "id, tenant, by_token, erased, document, changes"

// Entries outlive all other history, so a tenant's tokens may add only this many in a day.
const mostByTokens = 5000

// Entry is one change, or one reveal of a secret.
type Entry struct {
	ID      string      `json:"id"`
	At      time.Time   `json:"at"`
	Actor   actor.Actor `json:"actor"`
	Action  string      `json:"action"` // such as subscription.updated
	Tenant  *string     `json:"tenant"`
	Subject string      `json:"subject"` // the id or name of what was changed
	Changes Changes     `json:"changes"`
}

// Action is what to record. The time and the actor are added to it.
type Action struct {
	Name, Tenant, Subject string
	Changes               Changes
	// Hidden keeps the entry from the tenant's tokens, since it names an event that is not due yet.
	// It is stored in the column erased, which hides an erased tenant's entries in the same way.
	Hidden bool
}

// Record adds an entry in the transaction of the change itself, so that neither is stored
// without the other. The transaction must be rolled back if it returns an error.
func Record(ctx context.Context, tx *sqldb.Tx, action Action) error {
	who, now := actor.Of(ctx), time.Now()
	who.Role = cmp.Or(who.Role, "system")
	if who.IsTenant() && tx.Get("SELECT 1 FROM pombo_audit WHERE tenant = $1 AND id > $2 AND by_token = 1 ORDER BY id LIMIT 1 OFFSET $3",
		action.Tenant, idAt(now.Add(-24*time.Hour)), mostByTokens-1).Scan(new(int)) {
		return problem.Later(http.StatusTooManyRequests, time.Hour, "a tenant's tokens may make %d changes in a day; try again later", mostByTokens)
	}
	entry := Entry{ID: idPrefix + ulid.Make().String(), At: now.UTC().Truncate(time.Millisecond), Actor: who, Action: action.Name, Subject: action.Subject}
	if action.Tenant != "" {
		entry.Tenant = &action.Tenant
	}
	document, err := json.Marshal(entry, input.Payload)
	changes, changesErr := json.Marshal(action.Changes, input.Payload)
	tx.Exec("INSERT INTO pombo_audit ("+Columns+") VALUES ($1, $2, $3, $4, $5, $6)",
		entry.ID, action.Tenant, who.IsTenant(), action.Hidden, string(document), string(changes))
	return cmp.Or(err, changesErr)
}

// RecordErasure records that a tenant was erased. The trail keeps who did what to the tenant,
// but not the values, which hold its URLs and addresses. Whoever gets its name next sees none of it.
func RecordErasure(ctx context.Context, tx *sqldb.Tx, tenant string) error {
	err := Record(ctx, tx, Action{Name: "tenant.erased", Tenant: tenant, Subject: tenant})
	tx.Exec("UPDATE pombo_audit SET changes = '{}', erased = 1 WHERE tenant = $1 AND erased = 0", tenant)
	return err
}

// Write records an action that changes nothing else.
func Write(ctx context.Context, db *sqldb.DB, action Action) error {
	return db.Write(ctx, func(tx *sqldb.Tx) error { return Record(ctx, tx, action) })
}

const idPrefix = "aud_"

// idAt returns an id that sorts before those of all entries from a time on.
func idAt(t time.Time) string {
	var id ulid.ULID
	_ = id.SetTime(ulid.Timestamp(t)) // it is far below ULID's limit
	return idPrefix + id.String()
}

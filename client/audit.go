package client

import (
	"context"
	"encoding/json"
	"iter"
	"time"
)

// AuditEntry is one change, or one reveal of a secret.
type AuditEntry struct {
	ID      string                 `json:"id"`
	At      time.Time              `json:"at"`
	Actor   Actor                  `json:"actor"`
	Action  string                 `json:"action"` // such as subscription.updated
	Tenant  string                 `json:"tenant,omitzero"`
	Subject string                 `json:"subject"` // the id or name of what was changed
	Changes map[string]FieldChange `json:"changes"`
}

// Actor is who made a change.
type Actor struct {
	Role string `json:"role"`          // a key's role, or tenant, recipient or system
	ID   string `json:"id,omitzero"`   // of the key or token; empty for the first admin key
	Name string `json:"name,omitzero"` // a key's name, or a token's actor
}

// FieldChange is one field before and after. Both are nil for a secret.
type FieldChange struct {
	From json.RawMessage `json:"from,omitzero"`
	To   json.RawMessage `json:"to,omitzero"`
}

// Audit lists the whole audit trail, newest first.
func (c *Client) Audit(ctx context.Context) iter.Seq2[AuditEntry, error] {
	return list[AuditEntry](ctx, c, v1.join("audit"), nil)
}

// Audit lists the tenant's audit trail, newest first.
func (t Tenant) Audit(ctx context.Context) iter.Seq2[AuditEntry, error] {
	return list[AuditEntry](ctx, t.client, t.path.join("audit"), nil)
}

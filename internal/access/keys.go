package access

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/pombo/pombo/internal/audit"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

const (
	nameBytes = 200
	mostKeys  = 1000 // each node holds them all in memory
)

// Key is an operator's key.
type Key struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Role      Role      `json:"role"`
	CreatedAt time.Time `json:"created_at"`
	Key       string    `json:"key,omitzero"` // shown once, and never stored
}

// CreateKey makes a key.
func (a *Access) CreateKey(ctx context.Context, name string, role Role) (Key, error) {
	keys, err := a.readKeys(ctx)
	switch name = strings.TrimSpace(name); {
	case err != nil:
		return Key{}, err
	case name == "" || len(name) > nameBytes:
		return Key{}, problem.Invalid("name: is required; say in 1 to %d bytes what the key is for", nameBytes)
	case !slices.Contains(KeyRoles, role):
		return Key{}, problem.Invalid("role: must be admin, publisher, viewer, support or portal")
	case len(keys) >= mostKeys:
		return Key{}, problem.Invalid("there are %d keys, the limit; delete one", mostKeys)
	}
	key, secret := Key{ID: "key_" + ulid.Make().String(), Name: name, Role: role, CreatedAt: now()}, GenerateKey()
	const insert = "INSERT INTO pombo_keys (digest, id, name, role, created) VALUES ($1, $2, $3, $4, $5)"
	action := audit.Action{Name: "key.created", Subject: key.ID, Changes: audit.Diff(nil, map[string]any{"name": name, "role": role})}
	if err := a.change(ctx, action, insert, DigestOf(secret), key.ID, []byte(name), role, key.CreatedAt.UnixMicro()); err != nil {
		return Key{}, err
	}
	key.Key = secret
	sqldb.Spread()
	return key, nil
}

// Keys returns a page of keys, newest first.
func (a *Access) Keys(ctx context.Context, paging input.Paging) (input.Page[Key], error) {
	keys, err := a.readKeys(ctx)
	if err != nil {
		return input.Page[Key]{}, err
	}
	return input.PageOf(slices.Collect(maps.Values(keys)), paging, func(k Key) string { return k.ID })
}

// RevokeKey deletes a key.
func (a *Access) RevokeKey(ctx context.Context, id string) error {
	keys, err := a.readKeys(ctx)
	if err != nil {
		return err
	}
	for digest, key := range keys {
		if key.ID == id {
			defer sqldb.Spread()
			return a.change(ctx, audit.Action{Name: "key.revoked", Subject: id}, "DELETE FROM pombo_keys WHERE digest = $1", digest)
		}
	}
	return problem.NotFound("there is no key %.140q", id)
}

func (a *Access) readKeys(ctx context.Context) (map[Digest]Key, error) {
	return a.keys.Get(ctx, func(ctx context.Context, _ map[Digest]Key) (map[Digest]Key, error) {
		keys := map[Digest]Key{}
		return keys, a.db.Read(ctx, func(tx *sqldb.Tx) error {
			for row := range tx.Query("SELECT digest, id, name, role, created FROM pombo_keys") {
				var digest Digest
				var key Key
				var name []byte
				var created webhook.Time
				row.Scan(&digest, &key.ID, &name, &key.Role, &created)
				key.Name, key.CreatedAt = string(name), created.UTC()
				keys[digest] = key
			}
			return nil
		})
	})
}

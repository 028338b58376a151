package access

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/oklog/ulid/v2"
	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/redisx"
)

const (
	keysKey   = root + "keys"
	nameBytes = 200
	mostKeys  = 1000 // every node keeps them all fresh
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
	case role != Admin && role != Publisher && role != Viewer:
		return Key{}, problem.Invalid("role: must be admin, publisher or viewer")
	case len(keys) >= mostKeys:
		return Key{}, problem.Invalid("there are %d keys, the limit; delete one", mostKeys)
	}
	key, secret := Key{ID: "key_" + ulid.Make().String(), Name: name, Role: role, CreatedAt: now()}, GenerateKey()
	if err := a.Restore(ctx, Stored{Keys: map[Digest]Key{DigestOf(secret): key}}); err != nil {
		return Key{}, err
	}
	key.Key = secret
	return key, redisx.Spread(ctx)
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
			if err := a.write(ctx, func(pipe redis.Pipeliner) { pipe.HDel(ctx, keysKey, string(digest)) }); err != nil {
				return err
			}
			return redisx.Spread(ctx)
		}
	}
	return problem.NotFound("there is no key %.140q", id)
}

func (a *Access) readKeys(ctx context.Context) (map[Digest]Key, error) {
	keys, err := a.keys.Get(ctx, func(ctx context.Context, last map[Digest]Key) (map[Digest]Key, error) {
		documents, err := a.redis.HGetAll(ctx, keysKey).Result()
		keys := make(map[Digest]Key, len(documents))
		for digest, text := range documents {
			key, known := last[Digest(digest)] // a key never changes
			if !known && err == nil {
				err = json.Unmarshal([]byte(text), &key)
			}
			keys[Digest(digest)] = key
		}
		return keys, err
	})
	return keys, unavailable(err)
}

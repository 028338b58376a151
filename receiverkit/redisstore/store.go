// Package redisstore remembers webhook ids in Redis, for receivers that run as several processes.
//
// An id that Redis evicts or loses lets a duplicate through, so give it persistence and
// "maxmemory-policy noeviction". Every command touches one key, so a Cluster works too.
package redisstore

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/receiverkit"
)

// An id's key holds its owner while it is being handled, and this value afterwards.
const finished = "finished"

// go-redis may send a script twice; both are safe to repeat.
var (
	claimScript = redis.NewScript(`
		local owner = redis.call('GET', KEYS[1]) or ARGV[1]
		if owner == ARGV[1] then
			redis.call('SET', KEYS[1], owner, 'PX', ARGV[2])
		end
		return owner`)

	releaseScript = redis.NewScript(`
		if redis.call('GET', KEYS[1]) == ARGV[1] then
			return redis.call('DEL', KEYS[1])
		end
		return 0`)
)

// Options adjust a Store. The zero value is ready to use, and a negative number counts as zero.
type Options struct {
	// Prefix begins every key; "receiverkit:" when empty.
	Prefix string

	// Retention is how long a finished id is remembered; receiverkit.DefaultRetention when zero.
	Retention time.Duration
}

// Store is a receiverkit.Store, and keeps a reconciler's cursor.
type Store struct {
	client    redis.Cmdable
	prefix    string
	retention time.Duration
}

// New returns a Store on client, which the caller closes.
func New(client redis.Cmdable, options Options) *Store {
	return &Store{
		client:    client,
		prefix:    cmp.Or(options.Prefix, "receiverkit:"),
		retention: cmp.Or(max(options.Retention, 0), receiverkit.DefaultRetention),
	}
}

// Claim implements receiverkit.Store.
func (s *Store) Claim(ctx context.Context, claim receiverkit.Claim) error {
	owner, err := claimScript.Run(ctx, s.client, []string{s.idKey(claim)}, claim.Owner, claim.Lease.Milliseconds()).Text()
	switch {
	case err != nil:
		return err
	case owner == finished:
		return receiverkit.ErrDuplicate
	case owner != claim.Owner:
		return receiverkit.ErrInProgress
	default:
		return nil
	}
}

// Finish implements receiverkit.Store.
func (s *Store) Finish(ctx context.Context, claim receiverkit.Claim) error {
	return s.client.Set(ctx, s.idKey(claim), finished, s.retention).Err()
}

// Release implements receiverkit.Store.
func (s *Store) Release(ctx context.Context, claim receiverkit.Claim) error {
	return releaseScript.Run(ctx, s.client, []string{s.idKey(claim)}, claim.Owner).Err()
}

// LoadCursor returns a reconciler's place in the feed, or "" if none is saved.
func (s *Store) LoadCursor(ctx context.Context, name string) (string, error) {
	cursor, err := s.client.Get(ctx, s.cursorKey(name)).Result()
	if errors.Is(err, redis.Nil) {
		return "", nil
	}
	return cursor, err
}

// SaveCursor keeps a reconciler's place in the feed.
func (s *Store) SaveCursor(ctx context.Context, name, cursor string) error {
	return s.client.Set(ctx, s.cursorKey(name), cursor, 0).Err()
}

func (s *Store) idKey(claim receiverkit.Claim) string { return s.prefix + "id:" + claim.Key }

func (s *Store) cursorKey(name string) string { return s.prefix + "cursor:" + name }

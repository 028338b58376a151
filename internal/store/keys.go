package store

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// The fingerprints of the encryption keys that stored secrets may need, each
// with a count of its uses.
const keysKey = "pombo:encryption-keys"

// KeysInUse returns each fingerprint with a mark that changes when the key is used.
func (s *Store) KeysInUse(ctx context.Context) (map[string]string, error) {
	marks, err := s.redis.HGetAll(ctx, keysKey).Result()
	return marks, unavailable(err)
}

// A full Redis lets a script go on once it has begun by deleting.
var useKeyScript = redis.NewScript(`
redis.call('HDEL', KEYS[1], '')
return redis.call('HINCRBY', KEYS[1], ARGV[1], 1)`)

// UseKey notes that something is about to be encrypted with a key.
func (s *Store) UseKey(ctx context.Context, fingerprint string) error {
	return unavailable(useKeyScript.Run(ctx, s.redis, []string{keysKey}, fingerprint).Err())
}

var releaseKeyScript = redis.NewScript(`
if redis.call('HGET', KEYS[1], ARGV[1]) == ARGV[2] then redis.call('HDEL', KEYS[1], ARGV[1]) end
return 1`)

// ReleaseKeys forgets those of the keys whose marks have not changed.
func (s *Store) ReleaseKeys(ctx context.Context, marks map[string]string) error {
	for fingerprint, mark := range marks {
		if err := releaseKeyScript.Run(ctx, s.redis, []string{keysKey}, fingerprint, mark).Err(); err != nil {
			return unavailable(err)
		}
	}
	return nil
}

package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/redisx"
)

const root = "pombo:{access}:"

// ErrUnknown refuses a caller whose key or token is missing, wrong, revoked or expired.
var ErrUnknown = problem.New(http.StatusUnauthorized, "the key or token is missing, wrong, revoked or expired; send Authorization: Bearer <key>")

// Config is the operator's settings for access.
type Config struct {
	AdminKey  string  // the first one, which is not stored
	TokenRate float64 // requests a second that one tenant's tokens may make of this node
}

// Access is safe for concurrent use. A revocation holds on every node from the
// moment that its method returns.
type Access struct {
	redis     redis.UniversalClient
	admin     Digest
	tokenRate float64
	keys      redisx.Fresh[map[Digest]Key]
	shares    *lru.Cache[string, *share] // by tenant
}

// New returns the keys and tokens that a Redis holds.
func New(client redis.UniversalClient, config Config) *Access {
	a := &Access{redis: client, admin: DigestOf(config.AdminKey), tokenRate: config.TokenRate}
	a.shares, _ = lru.New[string, *share](50_000) // fails only on a size below one
	return a
}

// Digest is all that is stored of a key or token. Those that pombo makes are
// random, so a fast hash is enough.
type Digest string

// DigestOf returns the digest of a key or token.
func DigestOf(secret string) Digest {
	sum := sha256.Sum256([]byte(secret))
	return Digest(hex.EncodeToString(sum[:]))
}

// GenerateKey returns a new key.
func GenerateKey() string { return "pombo_" + strings.ToLower(rand.Text()) }

// Authenticate returns the caller who holds the key or token with a digest.
func (a *Access) Authenticate(ctx context.Context, digest Digest) (Caller, error) {
	switch digest {
	case emptyDigest:
		return Caller{}, ErrUnknown
	case a.admin: // timing can tell only of the digest, which gives no key away
		return Caller{Role: Admin}, nil
	}
	keys, err := a.readKeys(ctx)
	if err != nil {
		return Caller{}, err
	}
	if key, found := keys[digest]; found {
		return Caller{Role: key.Role}, nil
	}
	tokens, err := a.readTokens(ctx, []string{string(digest)})
	if err != nil {
		return Caller{}, err
	}
	if token, found := tokens[digest]; found {
		return Caller{Role: Tenant, Tenant: token.Tenant}, nil
	}
	return Caller{}, ErrUnknown
}

var emptyDigest = DigestOf("")

// Stored is every key and live token, by digest: what a backup holds of them.
type Stored struct {
	Keys   map[Digest]Key   `json:"keys"`
	Tokens map[Digest]Token `json:"tokens"`
}

// Dump returns all that is stored.
func (a *Access) Dump(ctx context.Context) (stored Stored, err error) {
	if stored.Keys, err = a.readKeys(ctx); err != nil {
		return stored, err
	}
	digests, err := a.redis.HKeys(ctx, tokensKey).Result()
	if err != nil {
		return stored, unavailable(err)
	}
	stored.Tokens, err = a.readTokens(ctx, digests)
	return stored, err
}

// Restore stores keys and tokens beside any that are there.
func (a *Access) Restore(ctx context.Context, stored Stored) error {
	return a.write(ctx, func(pipe redis.Pipeliner) {
		for digest, key := range stored.Keys {
			pipe.HSet(ctx, keysKey, string(digest), document(key))
		}
		for digest, token := range stored.Tokens {
			pipe.HSet(ctx, tokensKey, string(digest), document(token))
			pipe.SAdd(ctx, tenantKey(token.Tenant), string(digest))
			pipe.ZAdd(ctx, expiriesKey, redis.Z{Score: float64(token.ExpiresAt.Unix()), Member: string(digest) + " " + token.Tenant})
		}
	})
}

func (a *Access) write(ctx context.Context, commands func(redis.Pipeliner)) error {
	pipe := a.redis.TxPipeline()
	commands(pipe)
	_, err := pipe.Exec(ctx)
	return unavailable(err)
}

func document[T Key | Token](record T) []byte {
	text, _ := json.Marshal(record) // strings that have been checked, and times
	return text
}

func unavailable(err error) error { return problem.Unavailable("the store", err) }

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

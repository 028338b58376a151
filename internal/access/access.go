package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/pombo/pombo/internal/audit"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/sqldb"
)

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
	db        *sqldb.DB
	admin     Digest
	tokenRate float64
	keys      sqldb.Fresh[map[Digest]Key]
	shares    *lru.Cache[string, *share] // by tenant
}

// New returns the keys and tokens that a database holds.
func New(db *sqldb.DB, config Config) *Access {
	a := &Access{db: db, admin: DigestOf(config.AdminKey), tokenRate: config.TokenRate}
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
	case a.admin: // timing could leak only the digest, which does not reveal the key
		return Caller{Role: Admin}, nil
	}
	keys, err := a.readKeys(ctx)
	if err != nil {
		return Caller{}, err
	}
	if key, found := keys[digest]; found {
		return Caller{Role: key.Role, ID: key.ID, Name: key.Name}, nil
	}
	tokens, err := a.liveTokens(ctx, "digest", string(digest))
	if err != nil || len(tokens) == 0 {
		return Caller{}, cmp.Or[error](err, ErrUnknown)
	}
	t := tokens[0]
	return Caller{Role: Tenant, ID: t.ID, Name: t.Actor, Tenant: t.Tenant, ReadOnly: t.ReadOnly, ReturnURL: t.ReturnURL}, nil
}

var emptyDigest = DigestOf("")

// exec runs one statement in a transaction of its own.
func (a *Access) exec(ctx context.Context, statement string, args ...any) error {
	return a.db.Write(ctx, func(tx *sqldb.Tx) error {
		tx.Exec(statement, args...)
		return nil
	})
}

// change is exec with an entry in the audit trail.
func (a *Access) change(ctx context.Context, action audit.Action, statement string, args ...any) error {
	return a.db.Write(ctx, func(tx *sqldb.Tx) error {
		tx.Exec(statement, args...)
		return audit.Record(ctx, tx, action)
	})
}

// forgetExpired clears a few expired rows away. Each new row does so, so they never pile up.
func forgetExpired(tx *sqldb.Tx, table string, kept time.Duration) {
	tx.Exec("DELETE FROM "+table+" WHERE digest IN (SELECT digest FROM "+table+" WHERE expires < $1 ORDER BY expires LIMIT 100)", time.Now().Add(-kept).UnixMicro())
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

package access

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/oklog/ulid/v2"
	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
)

const (
	tokensKey   = root + "tokens"
	expiriesKey = root + "expiries" // "<digest> <tenant>" by second
	longestLife = 365 * 24 * time.Hour
)

// DefaultTokenLife is how long a token lasts unless its maker says otherwise.
const DefaultTokenLife = time.Hour

func tenantKey(tenant string) string { return root + "tenant:" + tenant }

// Token lets one tenant serve itself.
type Token struct {
	ID        string    `json:"id"`
	Tenant    string    `json:"tenant"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`
	Token     string    `json:"token,omitzero"` // shown once, and never stored
}

// PortalURL returns the link that opens the portal with a new token. Browsers
// send a fragment to no server, so it reaches no log.
func (t Token) PortalURL(publicURL string) string { return publicURL + "/portal#token=" + t.Token }

// CreateToken makes a token.
func (a *Access) CreateToken(ctx context.Context, tenant string, life time.Duration) (Token, error) {
	if life < time.Second || life > longestLife {
		return Token{}, problem.Invalid("expires_in: must be 1s to 365d")
	}
	if err := a.forgetExpired(ctx); err != nil {
		return Token{}, err
	}
	token, secret := Token{ID: "tok_" + ulid.Make().String(), Tenant: tenant, CreatedAt: now()}, "pombo_tok_"+strings.ToLower(rand.Text())
	token.ExpiresAt = token.CreatedAt.Add(life)
	err := a.Restore(ctx, Stored{Tokens: map[Digest]Token{DigestOf(secret): token}})
	token.Token = secret
	return token, err
}

// Each new token clears some expired ones away, so they never pile up.
func (a *Access) forgetExpired(ctx context.Context) error {
	members, err := a.redis.ZRangeArgs(ctx, redis.ZRangeArgs{
		Key: expiriesKey, ByScore: true, Start: "-inf", Stop: "(" + strconv.FormatInt(time.Now().Unix(), 10), Count: 100,
	}).Result()
	if err != nil {
		return unavailable(err)
	}
	return a.write(ctx, func(pipe redis.Pipeliner) {
		for _, member := range members {
			digest, tenant, _ := strings.Cut(member, " ")
			forget(ctx, pipe, tenant, digest)
		}
	})
}

func forget(ctx context.Context, pipe redis.Pipeliner, tenant, digest string) {
	pipe.HDel(ctx, tokensKey, digest)
	pipe.SRem(ctx, tenantKey(tenant), digest)
	pipe.ZRem(ctx, expiriesKey, digest+" "+tenant)
}

// Tokens returns a page of a tenant's live tokens, newest first.
func (a *Access) Tokens(ctx context.Context, tenant string, paging input.Paging) (input.Page[Token], error) {
	tokens, err := a.tokensOf(ctx, tenant)
	if err != nil {
		return input.Page[Token]{}, err
	}
	return input.PageOf(slices.Collect(maps.Values(tokens)), paging, func(t Token) string { return t.ID })
}

// RevokeToken deletes a token.
func (a *Access) RevokeToken(ctx context.Context, tenant, id string) error {
	tokens, err := a.tokensOf(ctx, tenant)
	if err != nil {
		return err
	}
	for digest, token := range tokens {
		if token.ID == id {
			return a.write(ctx, func(pipe redis.Pipeliner) { forget(ctx, pipe, tenant, string(digest)) })
		}
	}
	return problem.NotFound("tenant %s has no token %.140q; it may have expired", tenant, id)
}

// RevokeTenant deletes all of a tenant's tokens.
func (a *Access) RevokeTenant(ctx context.Context, tenant string) error {
	digests, err := a.redis.SMembers(ctx, tenantKey(tenant)).Result()
	if err != nil {
		return unavailable(err)
	}
	return a.write(ctx, func(pipe redis.Pipeliner) {
		for _, digest := range digests {
			forget(ctx, pipe, tenant, digest)
		}
	})
}

func (a *Access) tokensOf(ctx context.Context, tenant string) (map[Digest]Token, error) {
	digests, err := a.redis.SMembers(ctx, tenantKey(tenant)).Result()
	if err != nil {
		return nil, unavailable(err)
	}
	return a.readTokens(ctx, digests)
}

// readTokens returns those of the tokens that are live.
func (a *Access) readTokens(ctx context.Context, digests []string) (map[Digest]Token, error) {
	tokens := map[Digest]Token{}
	for some := range slices.Chunk(digests, 1000) {
		documents, err := a.redis.HMGet(ctx, tokensKey, some...).Result()
		if err != nil {
			return nil, unavailable(err)
		}
		for i, stored := range documents {
			var token Token
			if text, found := stored.(string); found {
				if err := json.Unmarshal([]byte(text), &token); err != nil {
					return nil, err
				}
			}
			if time.Now().Before(token.ExpiresAt) {
				tokens[Digest(some[i])] = token
			}
		}
	}
	return tokens, nil
}

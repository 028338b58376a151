package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json/v2"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/oklog/ulid/v2"

	"github.com/pombo/pombo/internal/audit"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

const longestLife = 365 * 24 * time.Hour

// An expired token is kept this long, so that its link can still lead to its return_url.
const expiredTokenLife = 7 * 24 * time.Hour

// DefaultTokenLife is how long a token lasts unless its maker says otherwise.
const DefaultTokenLife = time.Hour

// Token lets one tenant serve itself.
type Token struct {
	ID        string    `json:"id"`
	Tenant    string    `json:"tenant"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`
	TokenOptions
	Token string `json:"token,omitzero"` // shown once, and never stored
}

// TokenOptions are what the maker of a token may say about it.
type TokenOptions struct {
	Actor     string `json:"actor,omitzero"` // who the person is, for the audit trail
	ReadOnly  bool   `json:"read_only,omitzero"`
	ReturnURL string `json:"return_url,omitzero"` // where the portal leads back to, and where it gets a new link
}

func (o TokenOptions) check() error {
	back, err := url.Parse(o.ReturnURL)
	switch {
	case len(o.Actor) > nameBytes || strings.ContainsFunc(o.Actor, unicode.IsControl):
		return problem.Invalid("actor: must be one line of %d bytes at most", nameBytes)
	case o.ReturnURL != "" && (err != nil || back.Scheme != "https" && back.Scheme != "http" || back.Host == "" || len(o.ReturnURL) > 2048):
		return problem.Invalid("return_url: must be an https:// or http:// URL of 2048 bytes at most")
	}
	return nil
}

// PortalURL returns the link that opens the portal with a new token. Browsers
// send a fragment to no server, so it reaches no log.
func (t Token) PortalURL(publicURL string) string { return publicURL + "/portal#token=" + t.Token }

// CreateToken makes a token.
func (a *Access) CreateToken(ctx context.Context, tenant string, life time.Duration, options TokenOptions) (Token, error) {
	if life < time.Second || life > longestLife {
		return Token{}, problem.Invalid("expires_in: must be 1s to 365d")
	}
	token, secret := Token{ID: "tok_" + ulid.Make().String(), Tenant: tenant, CreatedAt: now()}, "pombo_tok_"+strings.ToLower(rand.Text())
	token.ExpiresAt = token.CreatedAt.Add(life)
	token.Token, token.TokenOptions = secret, options
	document, err := json.Marshal(token.TokenOptions)
	if err := cmp.Or(token.check(), err); err != nil {
		return Token{}, err
	}
	shown := map[string]any{"actor": token.Actor, "read_only": token.ReadOnly, "expires_at": token.ExpiresAt}
	return token, a.db.Write(ctx, func(tx *sqldb.Tx) error {
		forgetExpired(tx, "pombo_tokens", expiredTokenLife)
		tx.Exec("INSERT INTO pombo_tokens (digest, id, tenant, created, expires, options) VALUES ($1, $2, $3, $4, $5, $6)",
			DigestOf(secret), token.ID, tenant, token.CreatedAt.UnixMicro(), token.ExpiresAt.UnixMicro(), string(document))
		return audit.Record(ctx, tx, audit.Action{Name: "token.created", Tenant: tenant, Subject: token.ID, Changes: audit.Diff(nil, shown)})
	})
}

// Tokens returns a page of a tenant's live tokens, newest first.
func (a *Access) Tokens(ctx context.Context, tenant string, paging input.Paging) (input.Page[Token], error) {
	tokens, err := a.liveTokens(ctx, "tenant", tenant)
	if err != nil {
		return input.Page[Token]{}, err
	}
	return input.PageOf(tokens, paging, func(t Token) string { return t.ID })
}

// RevokeToken deletes a token.
func (a *Access) RevokeToken(ctx context.Context, tenant, id string) error {
	return a.db.Write(ctx, func(tx *sqldb.Tx) error {
		const revoke = "DELETE FROM pombo_tokens WHERE tenant = $1 AND id = $2 AND expires > $3 RETURNING 1"
		if !tx.Get(revoke, tenant, id, time.Now().UnixMicro()).Scan(new(int)) {
			return problem.NotFound("tenant %s has no token %.140q; it may have expired", tenant, id)
		}
		return audit.Record(ctx, tx, audit.Action{Name: "token.revoked", Tenant: tenant, Subject: id})
	})
}

// RevokeTenant deletes all of a tenant's tokens.
func (a *Access) RevokeTenant(ctx context.Context, tenant string) error {
	return a.exec(ctx, "DELETE FROM pombo_tokens WHERE tenant = $1", tenant)
}

// liveTokens returns the tokens that have a value in a column, and have not expired.
func (a *Access) liveTokens(ctx context.Context, column, value string) (tokens []Token, err error) {
	err = a.db.Read(ctx, func(tx *sqldb.Tx) error {
		for row := range tx.Query("SELECT id, tenant, created, expires, options FROM pombo_tokens WHERE "+column+" = $1", value) {
			var token Token
			var created, expires webhook.Time
			var options string
			row.Scan(&token.ID, &token.Tenant, &created, &expires, &options)
			tx.Fail(json.Unmarshal([]byte(options), &token.TokenOptions))
			if token.CreatedAt, token.ExpiresAt = created.UTC(), expires.UTC(); time.Now().Before(token.ExpiresAt) {
				tokens = append(tokens, token)
			}
		}
		return nil
	})
	return tokens, err
}

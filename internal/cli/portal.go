package cli

import (
	"context"
	"errors"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/input"
)

type portalCommand struct {
	tenantFlags
	Link   createLink  `cmd:"" default:"withargs" help:"Make a token, and print the link that opens the portal with it. This is the default."`
	List   listTokens  `cmd:"" help:"List the tenant's live tokens."`
	Revoke revokeToken `cmd:"" help:"End a token, and any sign-in made with it."`
}

func (portalCommand) Help() string {
	return `Whoever has the link or its token can manage the tenant's subscriptions and read its events.

Examples:

	pombo portal --tenant acme
	pombo portal --tenant acme --expires-in 30d --token`
}

type createLink struct {
	ExpiresIn input.Duration `default:"1h" help:"How long the token lasts."`
	Token     bool           `help:"Print the token, for the API, instead of the link."`
	Actor     string         `placeholder:"NAME" help:"Who the person is, for the audit trail."`
	ReadOnly  bool           `help:"It changes nothing, and reveals no secret."`
	ReturnURL string         `placeholder:"URL" help:"Where the portal leads back to, and where it gets a new link."`
	format
}

func (c createLink) Run(ctx context.Context, term terminal, tenant client.Tenant) error {
	if c.ExpiresIn == 0 {
		return errors.New("--expires-in: must be 1s or more")
	}
	token, err := tenant.CreateTokenWith(ctx, client.TokenOptions{ExpiresIn: client.Duration(c.ExpiresIn), Actor: c.Actor, ReadOnly: c.ReadOnly, ReturnURL: c.ReturnURL})
	if err != nil {
		return err
	}
	return show(term, c.format, token, func(t *table, token client.Token) {
		term.notef("Made token %s, which lasts until %s:", token.ID, when(token.ExpiresAt))
		if c.Token {
			t.row(token.Token)
		} else {
			t.row(token.PortalURL)
		}
	})
}

type listTokens struct{ listing }

var tokenColumns = columns[client.Token]{"tokens", []string{"ID", "CREATED", "EXPIRES", "READ ONLY", "ACTOR"}, func(t client.Token) []string {
	return []string{t.ID, when(t.CreatedAt), when(t.ExpiresAt), unlessZero(t.ReadOnly), t.Actor}
}}

func (c listTokens) Run(ctx context.Context, term terminal, tenant client.Tenant) error {
	return tokenColumns.list(term, c.listing, tenant.Tokens(ctx))
}

type revokeToken struct {
	ID string `arg:"" help:"The token's id."`
	format
}

func (c revokeToken) Run(ctx context.Context, term terminal, tenant client.Tenant) error {
	if err := tenant.RevokeToken(ctx, c.ID); err != nil {
		return err
	}
	return c.confirm(term, "Revoked token", c.ID)
}

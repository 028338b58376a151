package cli

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/signing"
)

type listenCommand struct {
	tenantFlags
	ForwardTo    string `required:"" placeholder:"URL" help:"Where to post each event, such as localhost:3000/webhooks."`
	Secret       string `env:"POMBO_SECRET" placeholder:"SECRET" help:"The secret to sign with. By default the subscription's, or a new one that is printed."`
	Subscription string `short:"s" placeholder:"ID" help:"Forward only what this subscription wants, signed as it is. If its body is raw, send the data alone."`
	Type         string `placeholder:"TYPE" help:"Only events of this type."`
	Insecure     bool   `help:"Accept any certificate from the local server, such as a self-signed one."`
	signingFlags
	format
}

func (listenCommand) Help() string {
	return `Follows the tenant's feed from now, and posts each event, signed, in order. It needs no public URL, and a tenant's token is enough. While the service or the local server is down it waits, and loses nothing.

Example:

	pombo listen --tenant acme --forward-to localhost:3000/webhooks`
}

func (c listenCommand) Run(ctx context.Context, term terminal, service *client.Client, tenant client.Tenant) error {
	local, err := c.forwarder(ctx, term, service, tenant)
	if err != nil {
		return err
	}

	// Fix the starting point before saying so: whatever is published from then on arrives.
	query := client.FeedQuery{Cursor: client.CursorNow, Type: c.Type, SubscriptionID: c.Subscription}
	start, err := tenant.Feed(ctx, query)
	if err != nil {
		return err
	}
	term.notef("Forwarding the events of %s to %s. Ctrl-C stops.", c.Tenant, local.url)
	for _, event := range start.Events {
		local.forward(ctx, event)
	}

	query.Cursor = start.NextCursor
	for event, err := range tenant.Follow(ctx, query) {
		switch {
		case ctx.Err() != nil:
			return nil
		case client.Temporary(err):
			term.notef("Waiting for pombo, and losing nothing: %v", err)
		case err != nil:
			return err
		default:
			local.forward(ctx, event)
		}
	}
	return nil
}

func (c listenCommand) forwarder(ctx context.Context, term terminal, service *client.Client, tenant client.Tenant) (*forwarder, error) {
	target, err := forwardURL(c.ForwardTo)
	if err != nil {
		return nil, err
	}
	f := &forwarder{term: term, format: c.format, url: target, transport: forwardTransport(c.Insecure)}
	secret := client.Secret{Secret: c.Secret}
	if c.Subscription != "" {
		subscription, err := tenant.Subscription(ctx, c.Subscription)
		if err == nil && c.Secret == "" {
			secret, err = tenant.Secret(ctx, c.Subscription)
		}
		if err != nil {
			return nil, err
		}
		f.raw = subscription.Body == client.BodyRaw
		if subscription.Transform != "" || subscription.Batch.MaxEvents > 0 || !f.raw && subscription.Body != client.BodyEnvelope {
			term.notef("The subscription's endpoint gets other bodies than these: listen applies no transform, batch, chat or CloudEvents body.")
		}
		if len(c.Signing) == 0 {
			c.Signing = subscription.Signing
			c.lookUp = func(name string) (client.SigningProfile, error) { return service.SigningProfile(ctx, name) }
		}
	}
	if secret.Secret == "" {
		secret.Secret = signing.GenerateSecret()
		term.notef("Signing with %s; give it as --secret to keep it.", secret.Secret)
	}
	if f.keys, err = keysOf(secret.Secret); err != nil {
		return nil, err
	}
	if slices.Contains(c.Signing, "ed25519") {
		term.notef("The public key is %s", f.keys[0].PublicKey())
	}
	f.schemes, err = c.signingSchemes(term, f.keys)
	return f, err
}

// forwardURL takes a URL with no scheme for http, as a browser does.
func forwardURL(given string) (*url.URL, error) {
	if given = strings.TrimSpace(given); !strings.Contains(given, "://") {
		given = "http://" + given
	}
	target, err := url.Parse(given)
	if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
		return nil, errors.New("--forward-to: give a URL such as http://localhost:3000/webhooks")
	}
	if target.User != nil {
		return nil, errors.New("--forward-to: must not hold a user name or password")
	}
	return target, nil
}

package cli

import (
	"context"

	"github.com/pombo/pombo/client"
)

type keysCommand struct {
	connection
	List   listKeys  `cmd:"" default:"withargs" help:"List API keys. This is the default."`
	Create createKey `cmd:"" help:"Make an API key, and print it."`
	Revoke revokeKey `cmd:"" aliases:"delete" help:"End an API key."`
}

func (keysCommand) Help() string {
	return `Examples:

	pombo keys create "billing service" --role publisher
	pombo keys`
}

type listKeys struct{ listing }

var keyColumns = columns[client.Key]{"keys", []string{"ID", "ROLE", "CREATED", "NAME"}, func(k client.Key) []string {
	return []string{k.ID, string(k.Role), when(k.CreatedAt), k.Name}
}}

func (c listKeys) Run(ctx context.Context, term terminal, service *client.Client) error {
	return keyColumns.list(term, c.listing, service.Keys(ctx))
}

type createKey struct {
	Name string      `arg:"" help:"What the key is for."`
	Role client.Role `required:"" enum:"admin,publisher,viewer,support,portal" placeholder:"ROLE" help:"admin; publisher, which only publishes; viewer, which reads all but secrets; support, a viewer that may replay, cancel, test, pause and resume; or portal, which only makes tenant tokens."`
	format
}

func (c createKey) Run(ctx context.Context, term terminal, service *client.Client) error {
	key, err := service.CreateKey(ctx, c.Name, c.Role)
	if err != nil {
		return err
	}
	return show(term, c.format, key, func(t *table, key client.Key) {
		term.notef("Made %s key %s. It is shown only now:", key.Role, key.ID)
		t.row(key.Key)
	})
}

type revokeKey struct {
	ID string `arg:"" help:"The key's id."`
	format
}

func (c revokeKey) Run(ctx context.Context, term terminal, service *client.Client) error {
	if err := service.RevokeKey(ctx, c.ID); err != nil {
		return err
	}
	return c.confirm(term, "Revoked key", c.ID)
}

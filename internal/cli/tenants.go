package cli

import (
	"context"
	"errors"
	"strconv"

	"github.com/pombo/pombo/client"
)

type tenantsCommand struct {
	connection
	List   listTenants  `cmd:"" default:"withargs" help:"List tenants, with their health. This is the default."`
	Get    getTenant    `cmd:"" help:"Show a tenant's name, addresses and metadata."`
	Update updateTenant `cmd:"" help:"Change a tenant's name, addresses or metadata."`
}

func (tenantsCommand) Help() string {
	return `Examples:

	pombo tenants --search acme
	pombo tenants update acme --name 'Acme Ltd' --emails ops@acme.example`
}

type listTenants struct {
	Search string `placeholder:"TEXT" help:"Only those whose id or name contains this."`
	listing
}

var tenantColumns = columns[client.TenantSummary]{
	"tenants", []string{"ID", "SUBSCRIPTIONS", "FAILING", "DISABLED", "PENDING", "NAME"},
	func(t client.TenantSummary) []string {
		return []string{t.ID, strconv.Itoa(t.Subscriptions), strconv.Itoa(t.Failing), strconv.Itoa(t.Disabled), strconv.Itoa(t.Pending), t.Name}
	},
}

func (c listTenants) Run(ctx context.Context, term terminal, service *client.Client) error {
	return tenantColumns.list(term, c.listing, service.Tenants(ctx, c.Search))
}

type oneTenant struct {
	ID string `arg:"" help:"The customer's id."`
	format
}

type getTenant struct{ oneTenant }

func (c getTenant) Run(ctx context.Context, term terminal, service *client.Client) error {
	profile, err := service.Tenant(c.ID).Profile(ctx)
	if err != nil {
		return err
	}
	return show(term, c.format, profile, c.describe)
}

type updateTenant struct {
	oneTenant
	Name     *string  `placeholder:"TEXT" help:"What it is called."`
	Emails   []string `placeholder:"ADDRESS,..." help:"Where mail about failing endpoints goes. They are replaced whole."`
	Metadata []string `sep:"none" placeholder:"NAME=VALUE" help:"A note of your own. Repeat the flag for more."`
}

func (c updateTenant) Run(ctx context.Context, term terminal, service *client.Client) error {
	metadata, err := pairs("--metadata", c.Metadata, "=")
	change := client.TenantChange{Name: c.Name, Metadata: metadata}
	if c.Emails != nil {
		change.Emails = new(trimEach(c.Emails))
	}
	switch {
	case err != nil:
		return err
	case change == client.TenantChange{}:
		return errors.New("give --name, --emails or --metadata")
	}
	profile, err := service.Tenant(c.ID).Update(ctx, change)
	if err != nil {
		return err
	}
	return show(term, c.format, profile, c.describe)
}

func (c oneTenant) describe(t *table, p client.TenantProfile) {
	t.field("ID", c.ID)
	t.field("Name", p.Name)
	t.field("E-mails", join(p.Emails))
	t.field("Unconfirmed", join(p.UnconfirmedEmails))
	describeMetadata(t, p.Metadata)
}

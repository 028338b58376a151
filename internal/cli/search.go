package cli

import (
	"context"

	"github.com/pombo/pombo/client"
)

type searchCommand struct {
	connection
	Deliveries searchDeliveries `cmd:"" default:"withargs" help:"List deliveries of all tenants. This is the default."`
	Events     searchEvents     `cmd:"" help:"List events of all tenants."`
}

func (searchCommand) Help() string {
	return `Examples:

	pombo search --tag order:1042
	pombo search --status failed
	pombo search events --id invoice-1042-paid`
}

type searchFlags struct {
	ID  string `xor:"what" placeholder:"ID" help:"An event's id or, among deliveries, a delivery's."`
	Tag string `xor:"what" placeholder:"TAG" help:"One of an event's tags."`
	statusFlag
	listing
}

func (f searchFlags) search() client.Search {
	return client.Search{ID: f.ID, Tag: f.Tag, Status: valueOf(f.Status), PageSize: f.pageSize()}
}

type searchDeliveries struct{ searchFlags }

func (c searchDeliveries) Run(ctx context.Context, term terminal, service *client.Client) error {
	shown := deliveryColumns.after("TENANT", func(d client.Delivery) string { return d.Tenant })
	return shown.list(term, c.listing, service.SearchDeliveries(ctx, c.search()))
}

type searchEvents struct{ searchFlags }

func (c searchEvents) Run(ctx context.Context, term terminal, service *client.Client) error {
	shown := eventColumns.after("TENANT", func(e client.StoredEvent) string { return e.Tenant })
	return shown.list(term, c.listing, service.SearchEvents(ctx, c.search()))
}

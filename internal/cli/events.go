package cli

import (
	"context"
	"fmt"

	"github.com/pombo/pombo/client"
)

type eventsCommand struct {
	tenantFlags
	List  listEvents `cmd:"" default:"withargs" help:"List events. This is the default."`
	Get   getEvent   `cmd:"" help:"Show an event."`
	Erase eraseEvent `cmd:"" help:"Erase an event's data, and cancel its pending deliveries."`
}

func (eventsCommand) Help() string {
	return `Examples:

	pombo events --tenant acme --type invoice.paid --since 2h
	pombo events get --tenant acme invoice-1042-paid --data > data.json`
}

type listEvents struct {
	Type string `placeholder:"TYPE" help:"Only events of this type."`
	Tag  string `placeholder:"TAG" help:"Only events with this tag."`
	period
	listing
}

var eventColumns = columns[client.StoredEvent]{"events", []string{"ID", "TYPE", "ACCEPTED", "DATA"}, func(e client.StoredEvent) []string {
	return []string{e.ID, e.Type, when(e.AcceptedAt), shortened(dataOf(e))}
}}

func (c listEvents) Run(ctx context.Context, term terminal, tenant client.Tenant) error {
	filter := client.EventFilter{Type: c.Type, Tag: c.Tag, Since: c.Since.at, Until: c.Until.at, PageSize: c.pageSize()}
	return eventColumns.list(term, c.listing, tenant.Events(ctx, filter))
}

// dataOf returns an event's data on one line.
func dataOf(e client.StoredEvent) string {
	if e.Erased {
		return "(erased)"
	}
	line, _ := jsonOf(e.Data) // it was JSON when it came
	return line
}

type getEvent struct {
	ID   string `arg:"" help:"The event's id."`
	Data bool   `help:"Print only its data, byte for byte."`
	format
}

func (c getEvent) Run(ctx context.Context, term terminal, tenant client.Tenant) error {
	event, err := tenant.Event(ctx, c.ID)
	switch {
	case err != nil:
		return err
	case !c.Data:
		return show(term, c.format, event, describeEvent)
	case event.Erased:
		return fmt.Errorf("the data of event %s has been erased", event.ID)
	}
	return term.printRaw(event.Data)
}

func describeEvent(t *table, e client.StoredEvent) {
	t.field("ID", e.ID)
	t.field("Type", e.Type)
	t.field("Timestamp", when(e.Timestamp))
	t.field("Accepted", when(e.AcceptedAt))
	t.field("Deliver at", when(e.DeliverAt))
	t.field("Ordering key", e.OrderingKey)
	t.field("Tags", join(e.Tags))
	t.field("Data", dataOf(e))
	for _, fate := range e.Subscriptions {
		if d := fate.Delivery; d != nil {
			t.field("To "+fate.SubscriptionID, fmt.Sprintf("%s (%s)", d.Status, d.ID))
		} else {
			t.field("To "+fate.SubscriptionID, "nothing: "+fate.Reason)
		}
	}
}

type eraseEvent struct {
	ID string `arg:"" help:"The event's id."`
	format
}

func (c eraseEvent) Run(ctx context.Context, term terminal, tenant client.Tenant) error {
	if err := tenant.EraseEvent(ctx, c.ID); err != nil {
		return err
	}
	return c.confirm(term, "Erased event", c.ID)
}

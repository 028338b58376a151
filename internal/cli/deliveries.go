package cli

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/pombo/pombo/client"
)

type deliveriesCommand struct {
	tenantFlags
	List   listDeliveries `cmd:"" default:"withargs" help:"List deliveries. This is the default."`
	Get    getDelivery    `cmd:"" help:"Show a delivery, its attempts, and why it waits or failed."`
	Replay replayDelivery `cmd:"" help:"Send a delivery now, and start its schedule again."`
	Cancel cancelDelivery `cmd:"" help:"Cancel a pending delivery."`
}

func (deliveriesCommand) Help() string {
	return `Examples:

	pombo deliveries --tenant acme --status failed --since 1d
	pombo deliveries --tenant acme --event invoice-1042-paid
	pombo deliveries get --tenant acme dlv_hpnkz3c1s0_1`
}

type statusFlag struct {
	Status *client.DeliveryStatus `enum:"pending,succeeded,failed,canceled" help:"Only those with this status: ${enum}."`
}

type listDeliveries struct {
	statusFlag
	Subscription string `short:"s" placeholder:"ID" help:"Only this subscription's."`
	Event        string `placeholder:"ID" help:"Only this event's."`
	Type         string `placeholder:"TYPE" help:"Only those of events of this type."`
	Tag          string `placeholder:"TAG" help:"Only those of events with this tag."`
	OrderingKey  string `placeholder:"KEY" help:"Only those of events with this ordering key."`
	period
	listing
}

var deliveryColumns = columns[client.Delivery]{
	"deliveries", []string{"ID", "EVENT", "TYPE", "SUBSCRIPTION", "STATUS", "REASON", "ATTEMPTS", "REPLY", "ACCEPTED"},
	func(d client.Delivery) []string {
		return []string{
			d.ID, d.EventID, d.EventType, d.SubscriptionID, string(d.Status), d.Reason,
			strconv.Itoa(d.AttemptCount), unlessZero(d.LastStatusCode), when(d.AcceptedAt),
		}
	},
}

func (c listDeliveries) Run(ctx context.Context, term terminal, tenant client.Tenant) error {
	return deliveryColumns.list(term, c.listing, tenant.Deliveries(ctx, client.DeliveryFilter{
		Status: valueOf(c.Status), SubscriptionID: c.Subscription, EventID: c.Event, Since: c.Since.at, Until: c.Until.at, PageSize: c.pageSize(),
		EventType: c.Type, Tag: c.Tag, OrderingKey: c.OrderingKey,
	}))
}

// oneDelivery is the arguments of a command that makes one call about a delivery.
type oneDelivery struct {
	ID string `arg:"" help:"The delivery's id."`
	format
}

func (c oneDelivery) run(ctx context.Context, term terminal, call func(context.Context, string) (client.Delivery, error)) error {
	delivery, err := call(ctx, c.ID)
	if err != nil {
		return err
	}
	return show(term, c.format, delivery, describeDelivery)
}

type getDelivery struct {
	oneDelivery
	Body bool `help:"Print only the body that it last sent, byte for byte."`
}

func (c getDelivery) Run(ctx context.Context, term terminal, tenant client.Tenant) error {
	if !c.Body {
		return c.run(ctx, term, tenant.Delivery)
	}
	delivery, err := tenant.Delivery(ctx, c.ID)
	switch {
	case err != nil:
		return err
	case delivery.Body == "":
		return fmt.Errorf("delivery %s has no body on record: nothing was sent, or its event has been erased", delivery.ID)
	}
	return term.printRaw([]byte(delivery.Body))
}

type replayDelivery struct{ oneDelivery }

func (c replayDelivery) Run(ctx context.Context, term terminal, tenant client.Tenant) error {
	return c.run(ctx, term, tenant.ReplayDelivery)
}

type cancelDelivery struct{ oneDelivery }

func (c cancelDelivery) Run(ctx context.Context, term terminal, tenant client.Tenant) error {
	return c.run(ctx, term, tenant.CancelDelivery)
}

func describeDelivery(t *table, d client.Delivery) {
	t.field("ID", d.ID)
	t.field("Event", d.EventID+" ("+d.EventType+")")
	t.field("Subscription", d.SubscriptionID)
	t.field("Accepted", when(d.AcceptedAt))
	t.field("Status", string(d.Status))
	t.field("Why", d.Explanation)
	t.field("Error", d.Error)
	t.field("Next attempt", when(d.NextAttemptAt))
	t.field("Body", shortened(d.Body))
	for _, attempt := range d.Attempts {
		describeAttempt(t, attempt)
	}
}

func describeAttempt(t *table, a client.Attempt) {
	t.field("Attempt "+strconv.Itoa(a.Number), when(a.StartedAt)+"  "+outcomeOf(a))
	t.field("  URL", a.URL)
	t.field("  Batch of", unlessZero(a.BatchSize))
	if a.Request != nil {
		t.field("  Sent", a.Request.Body)
	}
	t.field("  Location", a.Location)
	t.field("  Response", strings.TrimSpace(a.ResponseBody))
}

func outcomeOf(a client.Attempt) string {
	if a.StatusCode == 0 {
		return fmt.Sprintf("%s, after %d ms", a.Error, a.DurationMS)
	}
	return fmt.Sprintf("%s in %d ms", strings.TrimSpace(strconv.Itoa(a.StatusCode)+" "+http.StatusText(a.StatusCode)), a.DurationMS)
}

package console

import (
	"errors"
	"net/http"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

// deliveryTable lists deliveries: of one subscription, or of several, which have Names.
type deliveryTable struct {
	input.Page[history.Delivery]
	Base  string
	List  string            // the query of the list, for the way back to it
	Names map[string]string // by subscription id
}

// tableOf returns the deliveries that a filter selects among all of the tenant's subscriptions.
func (c *console) tableOf(v *visit, filter history.DeliveryFilter) (table deliveryTable, err error) {
	table.Base = v.Base()
	if table.Names, err = c.subscriptionNames(v); err != nil {
		return table, err
	}
	table.Page, err = c.History.Deliveries(v.Context(), v.Tenant, filter)
	return table, err
}

type deliveriesPage struct {
	deliveryTable
	Statuses    []webhook.Status
	Filtered    bool
	EventExists bool // though none of its deliveries is listed
}

// unlessMissing drops a "not found" error.
func unlessMissing(err error) error {
	if problem.Is(err, http.StatusNotFound) {
		return nil
	}
	return err
}

func (c *console) deliveries(v *visit) error {
	period, mistakes := v.period()
	filter := history.DeliveryFilter{
		Status: webhook.Status(v.Field("status")), SubscriptionID: v.Field("subscription_id"), EventID: v.Field("event_id"),
		EventType: v.Field("event_type"), Tag: v.Field("tag"), OrderingKey: v.Field("ordering_key"), Period: period, Paging: v.paging(),
	}
	table, err := c.tableOf(v, filter)
	if err = errors.Join(err, mistakes); v.refused(err) {
		table.Page = input.Page[history.Delivery]{}
	} else if err != nil {
		return err
	}
	table.List = v.URL.RawQuery
	p := deliveriesPage{deliveryTable: table, Statuses: webhook.Statuses, Filtered: filter != history.DeliveryFilter{}}
	if filter.EventID != "" && len(table.Data) == 0 {
		if _, err = c.History.Event(v.Context(), v.Tenant, filter.EventID); unlessMissing(err) != nil {
			return err
		}
		p.EventExists = err == nil
	}
	return show(v, "deliveries", p)
}

type deliveryPage struct {
	history.Delivery
	Subscription *subscriptions.Subscription // nil once it is deleted
	Event        history.Event
	KeyHolder    string // the delivery that this one waits behind
}

// Successes returns the status that counted as delivered, which may be a 3xx.
func (p deliveryPage) Successes() []int {
	if p.Status == webhook.Succeeded {
		return []int{p.LastStatusCode}
	}
	return nil
}

func (c *console) delivery(v *visit) (err error) {
	v.address = v.deliveryAddress()
	var p deliveryPage
	if p.Delivery, err = c.History.Delivery(v.Context(), v.Tenant, v.id); err != nil {
		return err
	}
	if p.Subscription, err = c.Subscriptions.Get(v.Context(), v.Tenant, p.SubscriptionID); unlessMissing(err) != nil {
		return err
	}
	if v.state = string(p.Status); p.Reason != nil && *p.Reason == webhook.ReasonOrdering {
		if p.KeyHolder, err = c.History.KeyHolder(v.Context(), v.Tenant, v.id); err != nil {
			return err
		}
	}
	if p.Event, err = c.History.Event(v.Context(), v.Tenant, p.EventID); err != nil {
		return err
	}
	return show(v, "delivery", p)
}

// downloadBody sends the body of the last attempt byte for byte.
func (c *console) downloadBody(v *visit) error {
	sent, err := c.History.Delivery(v.Context(), v.Tenant, v.id)
	if err != nil {
		return err
	}
	if sent.Body == nil {
		return problem.NotFound("nothing has been sent yet, or the event has been erased")
	}
	return v.download(sent.ID, []byte(*sent.Body))
}

func (c *console) replayDelivery(v *visit) error {
	_, err := c.Delivery.Replay(v.Context(), v.Tenant, v.id)
	return c.backToDelivery(v, "replayed", err)
}

func (c *console) cancelDelivery(v *visit) error {
	_, err := c.Delivery.Cancel(v.Context(), v.Tenant, v.id)
	return c.backToDelivery(v, "canceled", err)
}

func (c *console) backToDelivery(v *visit, done notice, err error) error {
	if v.refused(err) {
		return c.delivery(v)
	}
	return v.goTo(v.deliveryAddress(), done, err)
}

func (v *visit) deliveryAddress() string {
	return withParameter(v.pathTo("deliveries", v.id), "list", v.Field("list"))
}

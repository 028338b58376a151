package console

import (
	"context"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/catalog"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/subscriptions"
)

const recentDeliveries = 10

func (c *console) subscriptions(v *visit) error {
	list, err := c.Subscriptions.List(v.Context(), v.Tenant, v.paging())
	if err != nil {
		return err
	}
	return show(v, "subscriptions", list)
}

func (c *console) viewOf(ctx context.Context, tenant, id string) (subscriptions.View, error) {
	sub, err := c.Subscriptions.Get(ctx, tenant, id)
	if err != nil {
		return subscriptions.View{}, err
	}
	return c.Subscriptions.Show(ctx, sub)
}

type subscriptionPage struct {
	subscriptions.View
	Path      string
	Recent    deliveryTable
	TestTypes []catalog.EventType
	Condition verdict
	Facts     []option // its settings, by label
	Misspelt  []misspelling

	// Only in answer to a form:
	Secret *subscriptions.Secret
	Test   *history.Attempt
}

func (c *console) subscription(v *visit) error { return c.showSubscription(v, subscriptionPage{}, nil) }

// showSubscription fills in the rest of a page that may hold what a form brought, or its error.
func (c *console) showSubscription(v *visit, p subscriptionPage, formErr error) (err error) {
	if v.refused(formErr) {
		p = subscriptionPage{}
	} else if formErr != nil {
		return formErr
	}
	p.Path = v.pathTo("subscriptions", v.id)
	v.address = withParameter(p.Path, "missed_since", v.Field("missed_since"))
	if p.View, err = c.viewOf(v.Context(), v.Tenant, v.id); err != nil {
		return err
	}
	if p.TestTypes, err = c.Catalog.All(v.Context()); err != nil {
		return err
	}
	if p.Recent, err = c.recentOf(v, v.id); err != nil {
		return err
	}
	if p.Misspelt, err = c.misspellings(v, p.EventTypes...); err != nil {
		return err
	}
	if p.Facts, err = factsOf(p.View); err != nil {
		return err
	}
	v.state, p.Condition = string(p.Health.State), conditionOf(p.View)
	if v.Field("done") == "test-failed" && v.Notice() != nil {
		p.Condition = verdict{Tone: "bad", Label: "Test failed"}
	}
	return show(v, "subscription", p)
}

// factsOf lists the settings that have a value, apart from those at the top of the page.
func factsOf(view subscriptions.View) (facts []option, err error) {
	values, err := valuesOf(view)
	for _, s := range settings[len(sections[0].Settings):] {
		if value := s.spelled(values[s.Name]); value != "" {
			facts = append(facts, option{value, s.Label})
		}
	}
	return facts, err
}

func (c *console) recentOf(v *visit, subscription string) (deliveryTable, error) {
	recent, err := c.History.Deliveries(v.Context(), v.Tenant, history.DeliveryFilter{SubscriptionID: subscription, Paging: input.Paging{Limit: recentDeliveries}})
	return deliveryTable{Base: v.Base(), Page: recent}, err
}

func (c *console) revealSecret(v *visit) error {
	sub, err := c.Subscriptions.Get(v.Context(), v.Tenant, v.id)
	if err != nil {
		return err
	}
	secret, err := sub.Secret()
	return c.showSubscription(v, subscriptionPage{Secret: &secret}, err)
}

func (c *console) rotateSecret(v *visit) error {
	f := &fields{visit: v}
	rotation := subscriptions.Rotation{Grace: optional(f, "grace", asDuration)}
	if f.err != nil {
		return f.err
	}
	secret, err := c.Subscriptions.Rotate(v.Context(), v.Tenant, v.id, rotation)
	if err == nil {
		v.Form.Set("done", "rotated")
	}
	return c.showSubscription(v, subscriptionPage{Secret: &secret}, err)
}

func (c *console) sendTest(v *visit) error {
	var attempt history.Attempt
	err := c.Access.Spend(v.Caller, access.TestCost-access.RequestCost)
	if err == nil {
		v.turn.Yield(func() { attempt, err = c.Delivery.Test(v.Context(), v.Tenant, v.id, v.Field("type")) })
	}
	if err == nil && replyOf(attempt).Tone != "good" {
		v.Form.Set("done", "test-failed")
	}
	return c.showSubscription(v, subscriptionPage{Test: &attempt}, err)
}

func (c *console) pause(v *visit) error {
	_, err := c.Subscriptions.Pause(v.Context(), v.Tenant, v.id)
	return v.goTo(v.pathTo("subscriptions", v.id), "paused", err)
}

func (c *console) resume(v *visit) error {
	before, err := c.viewOf(v.Context(), v.Tenant, v.id)
	if err == nil {
		_, err = c.Subscriptions.Resume(v.Context(), v.Tenant, v.id)
	}
	return v.goTo(v.pathTo("subscriptions", before.ID), "resumed", err)
}

func (c *console) deleteSubscription(v *visit) error {
	return v.goTo(v.Base(), "unsubscribed", c.Subscriptions.Delete(v.Context(), v.Tenant, v.id))
}

package console

import (
	"cmp"
	"context"

	"github.com/pombo/pombo/delivery/history"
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

// subscriptionNames returns what to call each of the tenant's subscriptions, by id.
func (c *console) subscriptionNames(v *visit) (map[string]string, error) {
	set, err := c.Subscriptions.Reload(v.Context(), v.Tenant)
	if err != nil {
		return nil, err
	}
	return namesIn(set), nil
}

func namesIn(set *subscriptions.Set) map[string]string {
	names := map[string]string{}
	for _, sub := range set.All {
		names[sub.ID] = cmp.Or(sub.Description, sub.URL)
	}
	return names
}

func (c *console) recentOf(v *visit, subscription string) (deliveryTable, error) {
	recent, err := c.History.Deliveries(v.Context(), v.Tenant, history.DeliveryFilter{SubscriptionID: subscription, Limit: recentDeliveries})
	return deliveryTable{Base: v.Base(), Page: recent}, err
}

func (c *console) pause(v *visit) error {
	_, err := c.Subscriptions.Pause(v.Context(), v.Tenant, v.id)
	return v.goTo(v.pathTo("subscriptions", v.id), "paused", err)
}

func (c *console) resume(v *visit) error {
	_, err := c.Subscriptions.Resume(v.Context(), v.Tenant, v.id)
	return v.goTo(v.pathTo("subscriptions", v.id), "resumed", err)
}

func (c *console) deleteSubscription(v *visit) error {
	return v.goTo(v.Base(), "unsubscribed", c.Subscriptions.Delete(v.Context(), v.Tenant, v.id))
}

package api

import (
	"net/http"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/webhook"
)

func (a *api) listDeliveries(c *call) error {
	period, err := c.period()
	if err != nil {
		return err
	}
	page, err := a.History.Deliveries(c.Context(), c.tenant, history.DeliveryFilter{
		Status: webhook.Status(c.query.Get("status")), SubscriptionID: c.query.Get("subscription_id"), EventID: c.query.Get("event_id"),
		EventType: c.query.Get("event_type"), Tag: c.query.Get("tag"), OrderingKey: c.query.Get("ordering_key"), Period: period, Paging: c.paging(),
	})
	return answer(c, http.StatusOK, page, err)
}

func (a *api) getDelivery(c *call) error {
	view, err := a.History.Delivery(c.Context(), c.tenant, c.id)
	return answer(c, http.StatusOK, view, err)
}

func (a *api) replayDelivery(c *call) error {
	if err := c.decodeNothing(); err != nil {
		return err
	}
	view, err := a.Delivery.Replay(c.Context(), c.tenant, c.id)
	return answer(c, http.StatusAccepted, view, err)
}

func (a *api) cancelDelivery(c *call) error {
	if err := c.decodeNothing(); err != nil {
		return err
	}
	view, err := a.Delivery.Cancel(c.Context(), c.tenant, c.id)
	return answer(c, http.StatusOK, view, err)
}

func (c *call) search() history.Search {
	return history.Search{ID: c.query.Get("id"), Tag: c.query.Get("tag"), Status: webhook.Status(c.query.Get("status")), Paging: c.paging()}
}

func (a *api) searchDeliveries(c *call) error {
	page, err := a.History.SearchDeliveries(c.Context(), c.search())
	return answer(c, http.StatusOK, page, err)
}

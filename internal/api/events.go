package api

import (
	"net/http"
	"time"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/input"
)

func (a *api) listEvents(c *call) error {
	period, err := c.period()
	if err != nil {
		return err
	}
	page, err := a.History.Events(c.Context(), c.tenant, history.EventFilter{Type: c.query.Get("type"), Tag: c.query.Get("tag"), Period: period, Paging: c.paging()})
	return c.sendEvents(page, err)
}

func (a *api) searchEvents(c *call) error {
	return c.sendEvents(a.History.SearchEvents(c.Context(), c.search()))
}

func (c *call) sendEvents(page input.Page[history.Event], err error) error {
	items := make([][]byte, len(page.Data))
	for i := 0; i < len(items) && err == nil; i++ {
		items[i], err = page.Data[i].AppendJSON(nil)
	}
	if err != nil {
		return err
	}
	return c.sendPage(items, page.NextCursor)
}

func (a *api) getEvent(c *call) error {
	event, err := a.History.Event(c.Context(), c.tenant, c.id)
	if err != nil {
		return err
	}
	body, err := event.AppendJSON(nil)
	if err == nil {
		c.send(http.StatusOK, jsonType, body)
	}
	return err
}

func (a *api) eraseEvent(c *call) error {
	return c.noContent(a.Delivery.EraseEvent(c.Context(), c.tenant, c.id))
}

func (a *api) feed(c *call) error {
	var wait input.Duration
	if err := c.parameter("wait", &wait); err != nil {
		return err
	}
	page, err := a.History.Feed(c.Context(), c.tenant, history.FeedFilter{
		Type: c.query.Get("type"), SubscriptionID: c.query.Get("subscription_id"), Paging: c.paging(),
		Wait: time.Duration(wait), Yield: c.turn.Yield,
	})
	if err != nil {
		return err
	}
	return c.sendPage(page.Bodies, &page.NextCursor)
}

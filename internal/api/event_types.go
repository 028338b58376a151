package api

import (
	"net/http"

	"github.com/pombo/pombo/internal/catalog"
	"github.com/pombo/pombo/internal/input"
)

const definitionBytes = 1 << 20

func (a *api) listEventTypes(c *call) error {
	page, err := a.Catalog.List(c.Context(), c.paging())
	return answer(c, http.StatusOK, page, err)
}

func (a *api) getEventType(c *call) error {
	eventType, err := a.Catalog.Get(c.Context(), c.variable("name"))
	return c.sendEventType(eventType, err)
}

func (c *call) sendEventType(eventType catalog.EventType, err error) error {
	if err == nil {
		c.w.Header().Set("ETag", eventType.ETag)
	}
	return answer(c, http.StatusOK, eventType, err)
}

func (a *api) putEventType(c *call) error {
	var definition catalog.Definition
	if err := c.decode(&definition, definitionBytes, input.Payload); err != nil {
		return err
	}
	eventType, err := a.Catalog.Put(c.Context(), c.variable("name"), definition, c.Header.Get("If-Match"))
	return c.sendEventType(eventType, err)
}

func (a *api) deleteEventType(c *call) error {
	return c.noContent(a.Catalog.Delete(c.Context(), c.variable("name")))
}

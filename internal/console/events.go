package console

import (
	"mime"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/input"
)

type eventsPage struct {
	input.Page[history.Event]
	Filtered bool
	Misspelt []misspelling
}

func (c *console) events(v *visit) (err error) {
	period, err := v.period()
	filter := history.EventFilter{Type: v.Field("type"), Period: period, Paging: v.paging()}
	p := eventsPage{Filtered: filter != history.EventFilter{} || v.Field("id") != ""}
	switch id := v.Field("id"); {
	case id != "":
		var event history.Event
		if event, err = c.History.Event(v.Context(), v.Tenant, id); err == nil {
			p.Data = []history.Event{event}
		}
	case err == nil:
		p.Page, err = c.History.Events(v.Context(), v.Tenant, filter)
	}
	if err = unlessMissing(err); err != nil && !v.refused(err) {
		return err
	}
	if len(p.Data) == 0 && filter.Type != "" {
		if p.Misspelt, err = c.misspellings(v, filter.Type); err != nil {
			return err
		}
	}
	return show(v, "events", p)
}

type eventPage struct {
	history.Event
	Deliveries deliveryTable
	Misspelt   []misspelling
}

func (c *console) event(v *visit) (err error) {
	var p eventPage
	if p.Event, err = c.History.Event(v.Context(), v.Tenant, v.id); err != nil {
		return err
	}
	if p.Deliveries, err = c.tableOf(v, history.DeliveryFilter{EventID: v.id, Paging: v.paging()}); err != nil {
		return err
	}
	known, err := c.catalogued(v)
	if err != nil {
		return err
	}
	if v.MayPublish() { // only the publisher can mend it
		p.Misspelt = misspelt([]string{p.Type}, known)
	}
	return show(v, "event", p)
}

// downloadData sends an event's data byte for byte, as a file and never as a page.
func (c *console) downloadData(v *visit) error {
	event, err := c.History.Event(v.Context(), v.Tenant, v.id)
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "application/json")
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": event.ID + ".json"}))
	_, _ = v.w.Write(event.Data) // fails only if the visitor has gone
	return nil
}

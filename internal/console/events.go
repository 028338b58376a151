package console

import (
	"mime"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/input"
)

type eventsPage struct {
	input.Page[history.Event]
	Filtered bool
}

func (c *console) events(v *visit) error {
	period, err := v.period()
	if err != nil {
		return err
	}
	filter := history.EventFilter{Type: v.Field("type"), Period: period, Paging: v.paging()}
	events, err := c.History.Events(v.Context(), v.Tenant, filter)
	if err != nil && !v.refused(err) {
		return err
	}
	return show(v, "events", eventsPage{events, filter != history.EventFilter{}})
}

type eventPage struct {
	history.Event
	Deliveries deliveryTable
}

func (c *console) event(v *visit) (err error) {
	var p eventPage
	if p.Event, err = c.History.Event(v.Context(), v.Tenant, v.id); err != nil {
		return err
	}
	if p.Deliveries, err = c.tableOf(v, history.DeliveryFilter{EventID: v.id, Paging: v.paging()}); err != nil {
		return err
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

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
	filter := history.EventFilter{Type: v.Field("type"), Tag: v.Field("tag"), Period: period, Paging: v.paging()}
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
	Names    map[string]string // of subscriptions, by id
	Misspelt []misspelling
}

func (c *console) event(v *visit) (err error) {
	var p eventPage
	if p.Event, err = c.History.Event(v.Context(), v.Tenant, v.id); err != nil {
		return err
	}
	if p.Names, err = c.subscriptionNames(v); err != nil {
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

func (c *console) downloadData(v *visit) error {
	event, err := c.History.Event(v.Context(), v.Tenant, v.id)
	if err != nil {
		return err
	}
	return v.download(event.ID, event.Data)
}

// download sends JSON byte for byte, as a file and never as a page.
func (v *visit) download(name string, document []byte) error {
	v.w.Header().Set("Content-Type", "application/json")
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name + ".json"}))
	_, _ = v.w.Write(document) // fails only if the visitor has gone
	return nil
}

package console

import (
	"net/url"

	"github.com/pombo/pombo/internal/catalog"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
)

func (c *console) eventTypes(v *visit) error {
	types, err := c.Catalog.All(v.Context())
	if err != nil {
		return err
	}
	return show(v, "event-types", types)
}

// The name is in the query, since it may hold slashes and dots.
func (c *console) eventTypeForm(v *visit) error {
	if isEditing(v) {
		t, err := c.Catalog.Get(v.Context(), v.URL.Query().Get("name"))
		if err != nil {
			return err
		}
		v.fillForm(url.Values{"description": {t.Description}, "schema": {indented(t.Schema)}, "example": {indented(t.Example)}}, t.ETag)
	}
	return show(v, "event-type-form", struct{ Exists bool }{isEditing(v)})
}

func isEditing(v *visit) bool { return v.URL.Query().Get("name") != "" }

func (c *console) saveEventType(v *visit) error {
	f := &fields{visit: v, err: input.EventType.Check("name", v.Field("name"))}
	definition := catalog.Definition{Description: v.Field("description"), Schema: orZero(f, "schema", asJSON), Example: orZero(f, "example", asJSON)}
	if _, err := c.Catalog.Get(v.Context(), v.Field("name")); err == nil && !isEditing(v) {
		f.note("name", problem.Conflict("this is in the catalogue already; edit that entry, or choose another name"))
	}
	if f.err == nil {
		_, f.err = c.Catalog.Put(v.Context(), v.Field("name"), definition, v.Field("version"))
	}
	if v.refused(f.err) {
		return c.eventTypeForm(v)
	}
	return v.goTo(c.Root+"/event-types", "saved", f.err)
}

func (c *console) deleteEventType(v *visit) error {
	return v.goTo(c.Root+"/event-types", "deleted", c.Catalog.Delete(v.Context(), v.Field("name")))
}

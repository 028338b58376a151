package console

import (
	"errors"

	"github.com/pombo/pombo/delivery"
	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/catalog"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
)

func (c *console) publishForm(v *visit) (err error) {
	var types []catalog.EventType
	if v.may(access.ReadCatalog) {
		if types, err = c.Catalog.All(v.Context()); err != nil {
			return err
		}
	}
	for _, t := range types {
		if t.Name == v.Field("type") && !v.Form.Has("data") {
			v.Form.Set("data", indented(t.Example))
		}
	}
	return show(v, "publish", types)
}

func (c *console) publish(v *visit) error {
	tenant, f := v.Field("tenant"), &fields{visit: v}
	draft := delivery.Draft{
		Type: v.Field("type"), Data: orZero(f, "data", asJSON), ID: (*input.EventID)(optional(f, "id", asText)),
		OrderingKey: v.Field("ordering_key"), Tags: orZero(f, "tags", listOf(asText)), DeliverAt: optional(f, "deliver_at", v.asTime),
	}
	var accepted delivery.Accepted
	err := errors.Join(input.Tenant.Check("tenant", tenant), input.EventType.Check("type", draft.Type), f.err)
	if draft.ID != nil {
		err = errors.Join(err, input.ID.Check("id", v.Field("id")))
	}
	if v.Field("data") == "" {
		err = errors.Join(err, problem.Invalid("data: is required; give any JSON value"))
	}
	if err == nil {
		accepted, err = c.Delivery.Publish(v.Context(), tenant, &draft)
	}
	if v.refused(err) {
		return c.publishForm(v)
	}

	done := notice("published")
	if accepted.Repeat {
		done = "repeated"
	}
	if !v.MayRead() {
		return v.goTo(c.Root+"/publish", done, err)
	}
	return v.goTo(c.tenantPath(tenant)+"/events/"+accepted.ID, done, err)
}

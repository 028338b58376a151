package console

import (
	"errors"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

const fewTenants = 10

// searchPage holds whatever a text may name. Only its last list, by tag or by status, has pages.
type searchPage struct {
	Statuses   []webhook.Status
	Tenants    input.Page[history.Tenant]
	Others     []store.Found
	Events     []history.Event
	Deliveries []history.Delivery
	NextCursor *string
}

// Empty reports whether nothing was found.
func (p searchPage) Empty() bool {
	return len(p.Tenants.Data)+len(p.Others)+len(p.Events)+len(p.Deliveries) == 0
}

func (c *console) search(v *visit) error {
	p, text, status := searchPage{Statuses: webhook.Statuses}, v.Field("q"), webhook.Status(v.Field("status"))
	var err error
	if text != "" && v.Field("cursor") == "" {
		err = c.searchIDs(v, text, status, &p)
	}
	switch tagged := (history.Search{Tag: text, Status: status, Paging: v.paging()}); {
	case err != nil:
	case status != "":
		var page input.Page[history.Delivery]
		page, err = c.History.SearchDeliveries(v.Context(), tagged)
		p.Deliveries, p.NextCursor = append(p.Deliveries, page.Data...), page.NextCursor
	case text != "":
		var page input.Page[history.Event]
		page, err = c.History.SearchEvents(v.Context(), tagged)
		p.Events, p.NextCursor = append(p.Events, page.Data...), page.NextCursor
	}
	if err != nil && !v.refused(err) {
		return err
	}
	return show(v, "search", p)
}

func (c *console) searchIDs(v *visit, text string, status webhook.Status, p *searchPage) error {
	deliveries, err := c.History.SearchDeliveries(v.Context(), history.Search{ID: text, Status: status})
	if p.Deliveries = deliveries.Data; err != nil || status != "" {
		return err
	}
	events, err := c.History.SearchEvents(v.Context(), history.Search{ID: text})
	var tenantsErr, othersErr error
	p.Events = events.Data
	p.Tenants, tenantsErr = c.History.Tenants(v.Context(), text, input.Paging{Limit: fewTenants})
	p.Others, othersErr = c.Store.Find(v.Context(), text)
	return errors.Join(err, tenantsErr, othersErr)
}

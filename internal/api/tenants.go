package api

import (
	"cmp"
	"net/http"
	"time"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/audit"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/tenants"
)

func (a *api) listTenants(c *call) error {
	page, err := a.History.Tenants(c.Context(), c.query.Get("search"), c.paging())
	return answer(c, http.StatusOK, page, err)
}

func (a *api) getTenant(c *call) error {
	view, err := a.History.Tenant(c.Context(), c.tenant)
	return answer(c, http.StatusOK, view, err)
}

func (a *api) putTenant(c *call) error {
	var change tenants.Change
	if err := c.decode(&change, smallBody); err != nil {
		return err
	}
	if _, err := a.Tenants.Put(c.Context(), c.tenant, change); err != nil {
		return err
	}
	return a.getTenant(c)
}

func (a *api) usage(c *call) error {
	since, sinceErr := c.dateOrTime("since")
	until, untilErr := c.dateOrTime("until")
	if err := cmp.Or(sinceErr, untilErr); err != nil {
		return err
	}
	page, err := a.History.Usage(c.Context(), c.tenant, history.Period{Since: since, Until: until}, c.paging())
	return answer(c, http.StatusOK, page, err)
}

// dateOrTime takes a date for the start of that day in UTC, as usage is counted.
func (c *call) dateOrTime(name string) (time.Time, error) {
	if date, err := time.Parse(time.DateOnly, c.query.Get(name)); err == nil {
		return date, nil
	}
	var moment input.Time
	err := c.parameter(name, &moment)
	return moment.Time, err
}

func (a *api) audit(c *call) error {
	page, err := audit.List(c.Context(), a.Store.DB(), c.tenant, c.paging())
	return answer(c, http.StatusOK, page, err)
}

// Tokens go first, so that none can add to what is being erased.
func (a *api) eraseTenant(c *call) error {
	if err := a.Access.RevokeTenant(c.Context(), c.tenant); err != nil {
		return err
	}
	if err := a.Delivery.EraseTenant(c.Context(), c.tenant); err != nil {
		return err
	}
	view, err := a.History.Tenant(c.Context(), c.tenant)
	return answer(c, http.StatusAccepted, view, err)
}

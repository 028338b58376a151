package api

import "net/http"

func (a *api) listTenants(c *call) error {
	page, err := a.History.Tenants(c.Context(), c.query.Get("search"), c.paging())
	return answer(c, http.StatusOK, page, err)
}

func (a *api) getTenant(c *call) error {
	view, err := a.History.Tenant(c.Context(), c.tenant)
	return answer(c, http.StatusOK, view, err)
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

package console

import (
	"slices"
	"time"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/input"
)

type tenantsPage struct {
	input.Page[history.Tenant]
	Openable bool // the search is an id that is not listed; a tenant needs no creating
}

func (c *console) tenants(v *visit) error {
	found, err := c.History.Tenants(v.Context(), v.Field("search"), v.paging())
	if err != nil {
		return err
	}
	listed := slices.ContainsFunc(found.Data, func(t history.Tenant) bool { return t.ID == v.Field("search") })
	return show(v, "tenants", tenantsPage{found, !listed && input.Tenant.Check("search", v.Field("search")) == nil})
}

type linksPage struct {
	input.Page[access.Token]
	NewLink string
}

func (c *console) links(v *visit) error { return c.showLinks(v, "") }

func (c *console) showLinks(v *visit, newLink string) error {
	tokens, err := c.Access.Tokens(v.Context(), v.Tenant, v.paging())
	if err != nil {
		return err
	}
	return show(v, "links", linksPage{tokens, newLink})
}

func (c *console) createLink(v *visit) error {
	life, err := asDuration(v.Field("expires_in"))
	if err != nil {
		return err
	}
	token, err := c.Access.CreateToken(v.Context(), v.Tenant, time.Duration(life), access.TokenOptions{Actor: v.Field("actor"), ReadOnly: v.Field("read_only") != ""})
	if v.refused(err) {
		return c.links(v)
	}
	if err != nil {
		return err
	}
	return c.showLinks(v, token.PortalURL(c.PublicURL))
}

func (c *console) revokeLink(v *visit) error {
	return v.goTo(v.Base()+"/links", "revoked", c.Access.RevokeToken(v.Context(), v.Tenant, v.id))
}

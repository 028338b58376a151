package api

import (
	"net/http"
	"time"

	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/input"
)

func (a *api) createToken(c *call) error {
	var body struct {
		ExpiresIn *input.Duration `json:"expires_in"`
		access.TokenOptions
	}
	if err := c.decodeOptional(&body); err != nil {
		return err
	}
	life := access.DefaultTokenLife
	if body.ExpiresIn != nil {
		life = time.Duration(*body.ExpiresIn)
	}
	type withLink struct {
		access.Token
		PortalURL string `json:"portal_url"`
	}
	token, err := a.Access.CreateToken(c.Context(), c.tenant, life, body.TokenOptions)
	return answer(c, http.StatusCreated, withLink{token, token.PortalURL(a.PublicURL)}, err)
}

func (a *api) listTokens(c *call) error {
	page, err := a.Access.Tokens(c.Context(), c.tenant, c.paging())
	return answer(c, http.StatusOK, page, err)
}

func (a *api) revokeToken(c *call) error {
	return c.noContent(a.Access.RevokeToken(c.Context(), c.tenant, c.id))
}

func (a *api) createKey(c *call) error {
	var body struct {
		Name string      `json:"name"`
		Role access.Role `json:"role"`
	}
	if err := c.decode(&body, smallBody); err != nil {
		return err
	}
	key, err := a.Access.CreateKey(c.Context(), body.Name, body.Role)
	return answer(c, http.StatusCreated, key, err)
}

func (a *api) listKeys(c *call) error {
	page, err := a.Access.Keys(c.Context(), c.paging())
	return answer(c, http.StatusOK, page, err)
}

func (a *api) revokeKey(c *call) error { return c.noContent(a.Access.RevokeKey(c.Context(), c.id)) }

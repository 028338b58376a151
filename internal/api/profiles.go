package api

import (
	"net/http"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/signing"
	"github.com/pombo/pombo/subscriptions"
)

func (a *api) listProfiles(c *call) error {
	all, err := a.Subscriptions.Profiles.All(c.Context())
	return answer(c, http.StatusOK, input.Page[subscriptions.Profile]{Data: all}, err)
}

func (a *api) getProfile(c *call) error {
	profile, err := a.Subscriptions.Profiles.Get(c.Context(), c.variable("name"))
	return answer(c, http.StatusOK, profile, err)
}

func (a *api) putProfile(c *call) error {
	var profile signing.Profile
	if err := c.decode(&profile, smallBody); err != nil {
		return err
	}
	view, created, err := a.Subscriptions.Profiles.Put(c.Context(), c.variable("name"), profile)
	return answer(c, createdOrOK(created), view, err)
}

func (a *api) deleteProfile(c *call) error {
	return c.noContent(a.Subscriptions.Profiles.Delete(c.Context(), c.variable("name")))
}

func createdOrOK(created bool) int {
	if created {
		return http.StatusCreated
	}
	return http.StatusOK
}

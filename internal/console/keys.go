package console

import (
	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/input"
)

type keysPage struct {
	input.Page[access.Key]
	New   access.Key
	Roles []option
}

var keyRoles = []option{
	{string(access.Publisher), "Publisher: only publishes events"},
	{string(access.Viewer), "Viewer: reads, and sees no secrets"},
	{string(access.Support), "Support: a viewer who may replay, cancel, test, pause and resume"},
	{string(access.Portal), "Portal: only makes portal links"},
	{string(access.Admin), "Admin: does everything"},
}

func (c *console) keys(v *visit) error { return c.showKeys(v, access.Key{}) }

func (c *console) showKeys(v *visit, created access.Key) error {
	keys, err := c.Access.Keys(v.Context(), v.paging())
	if err != nil {
		return err
	}
	return show(v, "keys", keysPage{keys, created, keyRoles})
}

func (c *console) createKey(v *visit) error {
	key, err := c.Access.CreateKey(v.Context(), v.Field("name"), access.Role(v.Field("role")))
	if err != nil && !v.refused(err) {
		return err
	}
	return c.showKeys(v, key)
}

func (c *console) revokeKey(v *visit) error {
	return v.goTo(c.Root+"/keys", "revoked", c.Access.RevokeKey(v.Context(), v.id))
}

// Package access decides who a caller is and what it may do. The API and the
// console both ask here, and nowhere else.
package access

import (
	"slices"

	"github.com/pombo/pombo/internal/problem"
)

// Role is a kind of caller.
type Role string

// The roles. A key has one of the first three, and a token the last.
const (
	Admin     Role = "admin"
	Publisher Role = "publisher"
	Viewer    Role = "viewer"
	Tenant    Role = "tenant"
)

// Caller is whoever holds a key or a token.
type Caller struct {
	Role   Role
	Tenant string // a token's
}

// Action is something that a caller may be allowed to do. It reads after "may not".
type Action string

// The actions.
const (
	Publish     Action = "publish"
	Read        Action = "read a tenant's subscriptions and history"
	Manage      Action = "manage subscriptions, their secrets and their deliveries"
	ReadCatalog Action = "read the event types"
	Observe     Action = "see tenants and metrics"
	Administer  Action = "erase data, or manage keys, tokens and event types"
)

var rules = map[Action][]Role{
	Publish:     {Admin, Publisher},
	Read:        {Admin, Viewer, Tenant},
	Manage:      {Admin, Tenant},
	ReadCatalog: {Admin, Viewer, Tenant},
	Observe:     {Admin, Viewer},
	Administer:  {Admin},
}

// May returns an error unless the caller may do action to tenant, which is empty
// for what belongs to no tenant.
func (c Caller) May(action Action, tenant string) error {
	switch allowed := slices.Contains(rules[action], c.Role); {
	case !allowed && c.Role == Tenant:
		return problem.Forbidden("a tenant token may not %s; that takes a key", action)
	case !allowed:
		return problem.Forbidden("a %s key may not %s; use a key with another role", c.Role, action)
	case c.Role == Tenant && action != ReadCatalog && tenant != c.Tenant:
		return problem.Forbidden("this token is for tenant %s only", c.Tenant)
	}
	return nil
}

// Package access decides who a caller is and what it may do. The API and the
// console both ask here, and nowhere else.
package access

import (
	"context"
	"slices"

	"github.com/pombo/pombo/internal/actor"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/webhook"
)

// Role is a kind of caller.
type Role string

// The roles. A token has the last, and a key one of the others.
const (
	Admin     Role = "admin"
	Publisher Role = "publisher"
	Viewer    Role = "viewer"
	Support   Role = "support" // a viewer who may replay, cancel, test, pause and resume
	Portal    Role = "portal"  // makes tenant tokens, and nothing else
	Tenant    Role = "tenant"
)

// KeyRoles lists the roles that a key can have.
var KeyRoles = []Role{Admin, Publisher, Viewer, Support, Portal}

// Caller is whoever holds a key or a token.
type Caller struct {
	Role     Role
	ID, Name string // of the key or token, for the audit trail

	Tenant    string // a token's, like the next two
	ReadOnly  bool
	ReturnURL string
}

// Context returns ctx for the work that the caller has asked for. The services go by it to
// fill the audit trail, and to hide from a token what is only for the operator.
func (c Caller) Context(ctx context.Context) context.Context {
	return actor.With(ctx, actor.Actor{Role: string(c.Role), ID: c.ID, Name: c.Name, Tenant: c.Tenant})
}

// Action is something that a caller may be allowed to do. It reads after "may not".
type Action string

// The actions.
const (
	Publish     Action = "publish"
	Read        Action = "read a tenant's subscriptions and history"
	Operate     Action = "replay, cancel, test, pause or resume"
	Manage      Action = "manage subscriptions and their secrets"
	ReadCatalog Action = "read the event types and signing profiles"
	Observe     Action = "see tenants and metrics, or search all tenants"
	OperateAll  Action = "replay for all tenants"
	MakeTokens  Action = "make tenant tokens"
	Administer  Action = "erase data, or manage keys, tokens, event types and signing profiles"
)

var rules = map[Action][]Role{
	Publish:     {Admin, Publisher},
	Read:        {Admin, Support, Viewer, Tenant},
	Operate:     {Admin, Support, Tenant},
	Manage:      {Admin, Tenant},
	ReadCatalog: {Admin, Support, Viewer, Tenant},
	Observe:     {Admin, Support, Viewer},
	OperateAll:  {Admin, Support},
	MakeTokens:  {Admin, Portal},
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
	case c.ReadOnly && action != Read && action != ReadCatalog:
		return problem.Forbidden("this token is read-only, and may not %s", action)
	case c.Role == Portal && tenant == webhook.NoticeTenant:
		return problem.Forbidden("a portal key may not make tokens for %s, whose notices are about all tenants", tenant)
	}
	return nil
}

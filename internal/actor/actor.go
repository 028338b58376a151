// Package actor carries who is behind a request down to the services: the audit trail
// names them, and a tenant's token is shown less than a key is.
package actor

import "context"

// Actor is whoever made a request. The zero Actor is pombo itself.
type Actor struct {
	Role   string `json:"role"`
	ID     string `json:"id,omitzero"`   // of the key or token; empty for the first admin key
	Name   string `json:"name,omitzero"` // a key's name, or the person that a token was made for
	Tenant string `json:"-"`             // a token's
}

// IsTenant reports whether the actor holds a tenant's token.
func (a Actor) IsTenant() bool { return a.Tenant != "" }

type key struct{}

// With returns a context for the work that an actor has asked for.
func With(ctx context.Context, a Actor) context.Context { return context.WithValue(ctx, key{}, a) }

// Of returns who has asked for the work of a context.
func Of(ctx context.Context) Actor {
	a, _ := ctx.Value(key{}).(Actor)
	return a
}

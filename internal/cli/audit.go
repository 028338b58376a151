package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pombo/pombo/client"
)

type auditCommand struct {
	optionalTenant
	listing
}

func (auditCommand) Help() string {
	return `Lists the trail of one tenant, or else all of it. --json has each field's values before and after.

Example:

	pombo audit --tenant acme`
}

var auditColumns = columns[client.AuditEntry]{"entries", []string{"AT", "ACTOR", "ACTION", "TENANT", "SUBJECT", "CHANGED"}, func(e client.AuditEntry) []string {
	actor := strings.TrimSpace(e.Actor.Role + " " + cmp.Or(e.Actor.Name, e.Actor.ID))
	return []string{when(e.At), actor, e.Action, e.Tenant, e.Subject, shortened(join(slices.Sorted(maps.Keys(e.Changes))))}
}}

func (c auditCommand) Run(ctx context.Context, term terminal, service *client.Client) error {
	trail := service.Audit
	if c.Tenant != "" {
		trail = service.Tenant(c.Tenant).Audit
	}
	return auditColumns.list(term, c.listing, trail(ctx))
}

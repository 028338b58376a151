package cli

import (
	"errors"

	"github.com/pombo/pombo/client"
)

// optionalTenant is tenantFlags for a command that can concern all tenants.
type optionalTenant struct {
	Tenant string `short:"t" env:"POMBO_TENANT" placeholder:"ID" help:"The customer's id."`
	connection
}

// ProvideTenant lets the Run method of a command that has these flags take a client.Tenant.
func (f optionalTenant) ProvideTenant() (client.Tenant, error) { return tenantFlags(f).ProvideTenant() }

func (f optionalTenant) require() error {
	if f.Tenant == "" {
		return errors.New("missing flags: --tenant=ID")
	}
	return nil
}

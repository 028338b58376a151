package store

import (
	"context"
	"strings"

	"github.com/pombo/pombo/internal/audit"
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

const profileByTenant = "SELECT document FROM pombo_tenant_profiles WHERE tenant = $1"

// Profile returns a tenant's profile, which is empty until one is saved.
func (s *Store) Profile(ctx context.Context, tenant webhook.TenantID) (webhook.Profile, error) {
	return read(ctx, s, func(tx *sqldb.Tx) webhook.Profile { return profileOf(tx, tenant) })
}

func profileOf(tx *sqldb.Tx, tenant webhook.TenantID) (profile webhook.Profile) {
	var document string
	if tx.Get(profileByTenant, tenant).Scan(&document) {
		decode(tx, document, &profile)
	}
	return profile
}

// EditProfile changes a tenant's profile. edit returns what to put in the audit trail, and may add to the transaction.
func (s *Store) EditProfile(ctx context.Context, tenant webhook.TenantID, edit func(*sqldb.Tx, *webhook.Profile) (audit.Action, error)) error {
	return s.changeTenant(ctx, tenant, func(c *change, _ *webhook.Tenant) error {
		profile := profileOf(c.Tx, tenant)
		action, err := edit(c.Tx, &profile)
		if err != nil {
			return err
		}
		c.Exec("INSERT INTO pombo_tenant_profiles (tenant, title, document) VALUES ($1, $2, $3) ON CONFLICT (tenant) DO UPDATE SET title = $2, document = $3",
			tenant, strings.ToLower(profile.Name), encode(c.Tx, profile))
		return c.record(ctx, tenant, action)
	})
}

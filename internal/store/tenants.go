package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// Tenant returns the tenant with a name. One that was never used has ID zero.
func (s *Store) Tenant(ctx context.Context, name string) (*webhook.Tenant, error) {
	return read(ctx, s, func(tx *sqldb.Tx) *webhook.Tenant { return tenantNamed(tx, name) })
}

func tenantNamed(tx *sqldb.Tx, name string) *webhook.Tenant {
	for row := range tx.Query("SELECT "+tenantColumns+" FROM pombo_tenants WHERE name = $1 AND erased = 0", name) {
		return scanTenant(row)
	}
	return &webhook.Tenant{Name: name}
}

// TenantByID returns a tenant, or ErrNotFound if it has been erased.
func (s *Store) TenantByID(ctx context.Context, id webhook.TenantID) (tenant *webhook.Tenant, err error) {
	err = s.db.Read(ctx, func(tx *sqldb.Tx) error {
		for row := range tx.Query("SELECT "+tenantColumns+" FROM pombo_tenants WHERE id = $1 AND erased = 0", id) {
			tenant = scanTenant(row)
			return nil
		}
		return ErrNotFound
	})
	return tenant, err
}

// CreateTenant gives a name its tenant, unless it has one.
func (s *Store) CreateTenant(ctx context.Context, name string) error {
	return s.db.Write(ctx, func(tx *sqldb.Tx) error {
		if tx.Lock("tenants"); tenantNamed(tx, name).ID == 0 {
			createTenant(tx, &webhook.Tenant{Name: name, Created: s.Now()})
		}
		return nil
	})
}

// createTenant sets the tenant's id, and moves its time of creation past any other that is the same.
func createTenant(tx *sqldb.Tx, tenant *webhook.Tenant) {
	for tx.Get("SELECT 1 FROM pombo_tenants WHERE created = $1", tenant.Created).Scan(new(int)) {
		tenant.Created++
	}
	id := getMetaNumber(tx, metaLastTenant) + 1
	setMeta(tx, metaLastTenant, strconv.Itoa(id))
	tenant.ID = webhook.TenantID(id)
	insertTenant(tx, tenant)
}

// literally makes text stand for itself in a LIKE pattern. SQLite would end the pattern at a NUL, which no name has.
var literally = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`, "\x00", "\uFFFD")

// Tenants returns the name and the time of creation of up to limit tenants that were
// created before a time, newest first. Their names, or those in their profiles, contain search, which must be in lower case.
func (s *Store) Tenants(ctx context.Context, search string, before webhook.Time, limit int) ([]*webhook.Tenant, error) {
	pattern := "%" + literally.Replace(fmt.Sprintf("%.1000s", search)) + "%" // no name is that long, and SQLite refuses a huge pattern
	return read(ctx, s, func(tx *sqldb.Tx) (tenants []*webhook.Tenant) {
		for row := range tx.Query(`SELECT name, created FROM pombo_tenants
			WHERE created < $1 AND erased = 0 AND (lower(name) LIKE $2 ESCAPE '\'
				OR id IN (SELECT tenant FROM pombo_tenant_profiles WHERE title LIKE $2 ESCAPE '\'))
			ORDER BY created DESC LIMIT $3`, before, pattern, limit) {
			tenant := &webhook.Tenant{}
			row.Scan(&tenant.Name, &tenant.Created)
			tenants = append(tenants, tenant)
		}
		return tenants
	})
}

// Fence returns a position that every event accepted from now on comes after, and
// that every event accepted so far is at or before.
func (s *Store) Fence(ctx context.Context, id webhook.TenantID) (fence webhook.Position, err error) {
	fence = s.Now() - 1 // for a tenant that does not exist yet
	err = s.changeTenant(ctx, id, func(c *change, tenant *webhook.Tenant) error {
		tenant.LastPosition = max(tenant.LastPosition, c.now)
		fence = tenant.LastPosition
		return nil
	})
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return fence, err
}

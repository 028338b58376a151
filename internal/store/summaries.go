package store

import (
	"context"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// Summary is a tenant with what describes it, all of one moment.
type Summary struct {
	*webhook.Tenant // its ID is zero if the name is not in use
	Subscriptions   []webhook.Subscription
	Profile         webhook.Profile
	Erasing         bool // an erased tenant with this name still has events
}

// Summaries returns one for each name, in order.
func (s *Store) Summaries(ctx context.Context, names ...string) ([]Summary, error) {
	all := make([]Summary, len(names))
	var byName, byID sqldb.Inputs
	for i, name := range names {
		all[i].Tenant = &webhook.Tenant{Name: name}
		byName.Add(name)
	}
	return all, s.readAtOnce(ctx, func(tx *sqldb.Tx) {
		for i, row := range tx.QueryEach("SELECT "+tenantColumns+" FROM pombo_tenants WHERE name = $1", byName) {
			if tenant := scanTenant(row); tenant.Erased == 0 {
				all[i].Tenant = tenant
			} else {
				all[i].Erasing = true
			}
		}
		for _, summary := range all {
			byID.Add(summary.ID)
		}
		for i, row := range tx.QueryEach(subscriptionsByTenant, byID) {
			all[i].Subscriptions = append(all[i].Subscriptions, scanSubscription(tx, row))
		}
		for i, row := range tx.QueryEach(profileByTenant, byID) {
			var document string
			row.Scan(&document)
			decode(tx, document, &all[i].Profile)
		}
	})
}

package store

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/redis/go-redis/v9"
)

var exportTenantScript = compose("export_tenant")

// CheckExists returns an error unless a Redis holds a store, which Open would create.
func CheckExists(ctx context.Context, client redis.UniversalClient) error {
	found, err := client.Exists(ctx, metaKey).Result()
	if err == nil && found == 0 {
		return errors.New("this Redis holds none of pombo's data; give the service's --redis or --data-dir")
	}
	return unavailable(err)
}

// TenantCopy is all of a tenant but its events. Its documents are the scripts'
// own, so it is of this package's Format.
type TenantCopy struct {
	Name  string     `json:"name"`
	Now   Position   `json:"now"`
	State string     `json:"state"`
	Lanes []LaneCopy `json:"lanes,omitempty"`
	Jobs  []JobCopy  `json:"jobs,omitempty"`
}

// LaneCopy is a subscription, with its secrets still sealed, and its lane.
type LaneCopy struct {
	Number          string `json:"number"`
	Subscription    string `json:"subscription"`
	State           string `json:"state"`
	FilterErrors    string `json:"filter_errors,omitempty"`
	LastFilterError string `json:"last_filter_error,omitempty"`
}

// JobCopy is a job with its progress.
type JobCopy struct {
	ID    string `json:"id"`
	State string `json:"state"`
	Due   Millis `json:"due,string"`
}

// ExportTenant copies a tenant at one moment. It also returns the tenant as of
// that moment, which is unused if it has been erased.
func (s *Store) ExportTenant(ctx context.Context, name string) (*TenantCopy, *Tenant, error) {
	rows, err := s.PartitionOf(name).read(ctx, exportTenantScript, newArguments(name))
	if err != nil {
		return nil, nil, err
	}
	var copied TenantCopy
	if err := json.Unmarshal([]byte(rows[0]), &copied); err != nil {
		return nil, nil, err
	}
	tenant := &Tenant{Name: name, Now: copied.Now}
	return &copied, tenant, parseDocument(copied.State, tenant)
}

// ExportNotices returns the notices that have yet to be published.
func (p *Partition) ExportNotices(ctx context.Context) ([]string, error) {
	entries, err := p.store.redis.LRange(ctx, p.root+"notices", 0, -1).Result()
	return entries, unavailable(err)
}

// Count returns how many of a tenant's events are in Redis.
func (s *Store) Count(ctx context.Context, tenant string) (int64, error) {
	count, err := s.redis.ZCard(ctx, s.PartitionOf(tenant).root+tenant+"/events").Result()
	return count, unavailable(err)
}

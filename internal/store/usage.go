package store

import (
	"context"
	"time"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

const (
	usageColumns   = "day, events, attempts, succeeded, failed"
	usageRetention = 400 * 24 * time.Hour
)

// usageOf returns the tenant's usage of today, to add to. It is kept in the tenant's
// row, which every change writes anyway, so it is exact and costs no statement.
func (c *change) usageOf(tenant *webhook.Tenant) *webhook.Usage {
	if today := c.now.Day(); tenant.Usage.Day != today {
		c.fileUsage(tenant)
		tenant.Usage.Day = today
	}
	return &tenant.Usage
}

// fileUsage moves the usage out of a tenant's row.
func (c *change) fileUsage(tenant *webhook.Tenant) {
	if u := tenant.Usage; u.Day != 0 {
		c.Exec("INSERT INTO pombo_usage (tenant, "+usageColumns+`) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (day, tenant) DO UPDATE SET
			events = pombo_usage.events + $3, attempts = pombo_usage.attempts + $4, succeeded = pombo_usage.succeeded + $5, failed = pombo_usage.failed + $6`,
			tenant.Name, u.Day, u.Events, u.Attempts, u.Succeeded, u.Failed)
	}
	tenant.Usage = webhook.Usage{}
}

func (c *change) countUsage(e edit) {
	attempts, ended := e.after.AttemptCount-e.before.AttemptCount, e.after.Status != e.before.Status
	if e.before.Status == "" || attempts == 0 && e.after.Status != webhook.Failed {
		return // a delivery that is added with its history is being restored
	}
	usage := c.usageOf(c.tenants[e.after.TenantID])
	switch usage.Attempts += int64(attempts); {
	case ended && e.after.Status == webhook.Succeeded:
		usage.Succeeded++
	case ended && e.after.Status == webhook.Failed:
		usage.Failed++
	}
}

// DayOfUsage is one tenant's usage on one day.
type DayOfUsage struct {
	Tenant string
	webhook.Usage
}

// UsageQuery selects usage by day, and then by the tenant's name.
type UsageQuery struct {
	Tenant string     // all tenants when empty
	After  DayOfUsage // its day and its name alone count
	Before webhook.Time
	Limit  int
}

// Usage returns the usage that q selects.
func (s *Store) Usage(ctx context.Context, q UsageQuery) ([]DayOfUsage, error) {
	args, ofTenant := []any{q.After.Day, q.After.Tenant, q.Before, q.Limit}, ""
	if q.Tenant != "" {
		args, ofTenant = append(args, q.Tenant), " AND tenant = $5"
	}
	wanted := " WHERE (day, tenant) > ($1, $2) AND day > 0 AND day < $3" + ofTenant + " ORDER BY day, tenant LIMIT $4"
	query := `SELECT tenant, day, CAST(SUM(events) AS BIGINT), CAST(SUM(attempts) AS BIGINT), CAST(SUM(succeeded) AS BIGINT), CAST(SUM(failed) AS BIGINT) FROM (
		SELECT * FROM (SELECT tenant, ` + usageColumns + " FROM pombo_usage" + wanted + `) AS filed UNION ALL
		SELECT * FROM (SELECT * FROM (SELECT name AS tenant, ` + usageColumns + " FROM pombo_tenants) AS t" + wanted + `) AS latest
		) AS days GROUP BY day, tenant ORDER BY day, tenant LIMIT $4`
	return read(ctx, s, func(tx *sqldb.Tx) (days []DayOfUsage) {
		for row := range tx.Query(query, args...) {
			var d DayOfUsage
			row.Scan(&d.Tenant, &d.Day, &d.Events, &d.Attempts, &d.Succeeded, &d.Failed)
			days = append(days, d)
		}
		return days
	})
}

// ExpireSummaries removes the usage and the activity that are no longer kept.
func (s *Store) ExpireSummaries(ctx context.Context) error {
	return s.db.Write(ctx, func(tx *sqldb.Tx) error {
		tx.Exec("DELETE FROM pombo_usage WHERE day < $1", s.Now().Add(-usageRetention).Day())
		tx.Exec("DELETE FROM pombo_activity WHERE hour < $1", s.Now().Add(-ActivityRetention-time.Hour))
		return nil
	})
}

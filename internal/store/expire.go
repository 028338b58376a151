package store

import (
	"context"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// A step that removes events stays this small, since publishers wait behind it.
const (
	removalEvents = 500
	removalBytes  = 2 << 20
)

// A removable is what it takes to remove an event and its deliveries.
type removable struct {
	*webhook.Event // its key, its deliver_at, its tags and its ordering key
	stored         int64
}

const removalColumns = `position, tenant, deliver_at, ordering_key, tags, COALESCE(length(data), 0),
	(SELECT COUNT(*) FROM pombo_delivery_log d WHERE d.position = e.position AND d.tenant = e.tenant),
	(SELECT COALESCE(SUM(length(attempts)), 0) FROM pombo_delivery_log d WHERE d.position = e.position AND d.tenant = e.tenant)`

func scanRemovable(row sqldb.Row) (r removable) {
	var data, deliveries, attempts int64
	var orderingKey, tags []byte
	r.Event = &webhook.Event{}
	row.Scan(&r.Position, &r.TenantID, &r.DeliverAt, &orderingKey, &tags, &data, &deliveries, &attempts)
	r.OrderingKey, r.Tags = string(orderingKey), splitTags(tags)
	r.stored = storedPerEvent + data + deliveries*storedPerDelivery + attempts
	return r
}

type removal struct {
	events []removable
	bytes  int64
}

func (r *removal) add(event removable) {
	r.events, r.bytes = append(r.events, event), r.bytes+event.stored
}

func (r *removal) isFull() bool { return r.bytes >= removalBytes }

func (c *change) remove(step removal) {
	var keys, terms sqldb.Inputs
	for _, event := range step.events {
		addTerms(&terms, event.Event)
		keys.Add(event.Position, event.TenantID)
		tenant := c.tenants[event.TenantID]
		tenant.Stored -= event.stored
		if place := event.Place(); place.Compare(tenant.Expired) > 0 {
			tenant.Expired = place
		}
	}
	removeTerms(c.Tx, terms)
	c.ExecEach("DELETE FROM pombo_delivery_log WHERE "+isEvent, keys)
	c.ExecEach("DELETE FROM pombo_event_log WHERE "+isEvent, keys)
}

// hasExpired holds for an event e that fell due, and whose deliveries all finished, before $3.
const hasExpired = `(deliver_at < $3 AND NOT EXISTS (SELECT 1 FROM pombo_delivery_log d
	WHERE d.position = e.position AND d.tenant = e.tenant AND (d.finished = 0 OR d.finished >= $3)))`

// ExpiryStep is the progress of one call of Expire.
type ExpiryStep struct {
	Last    webhook.EventKey // the next step goes on after it
	Skipped int              // events that are old enough, but were kept
	Done    bool             // no event after Last is old enough
}

// Expire looks at the next few events after a key, of all tenants, oldest first. It
// removes those whose deliveries had all finished by a time.
func (s *Store) Expire(ctx context.Context, after webhook.EventKey, before webhook.Time) (step ExpiryStep, err error) {
	var expired sqldb.Inputs
	var tenants []webhook.TenantID
	err = s.db.Read(ctx, func(tx *sqldb.Tx) error {
		for row := range tx.Query("SELECT position, tenant, "+hasExpired+` FROM pombo_event_log e
			WHERE (position, tenant) > ($1, $2) AND position < $3 ORDER BY position, tenant LIMIT $4`, after.Position, after.TenantID, before, removalEvents) {
			var isExpired bool
			if row.Scan(&step.Last.Position, &step.Last.TenantID, &isExpired); isExpired {
				expired.Add(step.Last.Position, step.Last.TenantID, before)
				tenants = append(tenants, step.Last.TenantID)
			} else {
				step.Skipped++
			}
		}
		return nil
	})
	if step.Done = len(expired)+step.Skipped < removalEvents; err != nil || len(expired) == 0 {
		return step, err
	}
	err = s.change(ctx, tenants, func(c *change) error {
		var some removal
		// Ask again under the lock, since a replay may have made a delivery pending.
		for _, row := range c.QueryEach("SELECT "+removalColumns+" FROM pombo_event_log e WHERE "+isEvent+" AND "+hasExpired, expired) {
			event := scanRemovable(row)
			if some.add(event); some.isFull() {
				step.Last, step.Done = event.EventKey, false
				break
			}
		}
		c.remove(some)
		return nil
	})
	return step, err
}

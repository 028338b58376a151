package store

import (
	"context"
	"errors"
	"slices"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// Progress is what a partition's owner has done since its last commit.
type Progress struct {
	Results []*webhook.Result
	Reports map[webhook.SubscriptionKey]Report
	Blocks  []Block
	Flights []Flight              // attempts to list as in flight
	Landed  []webhook.DeliveryKey // attempts that were listed and have ended
	Next    []webhook.DeliveryKey // deliveries that wait for the slots of these results
}

// Recorded is what a commit of progress leaves.
type Recorded struct {
	Deliveries []webhook.Delivery // of the results
	// Next is read under its tenants' locks, so no other change comes between that read and
	// the commit. It saves a round trip. It does not show that this commit disables a subscription.
	Next []Current
}

// Report is the news of one subscription's endpoint.
type Report struct {
	Health  webhook.Health
	Reset   int64  // the subscription's, as the owner knows it
	Disable string // why the subscription is to be disabled, if it is
}

func (p *Progress) tenants() (ids []webhook.TenantID) {
	for _, result := range p.Results {
		ids = append(ids, result.Delivery.TenantID)
	}
	for key := range p.Reports {
		ids = append(ids, key.TenantID)
	}
	for _, block := range p.Blocks {
		ids = append(ids, block.TenantID)
	}
	for _, key := range p.Next {
		ids = append(ids, key.TenantID)
	}
	return ids
}

// Record commits an owner's progress. It is safe to repeat after a failure.
//
// Once the lease has passed to another owner, only the results of attempts that are
// still listed as in flight count. The new owner makes the others again.
func (s *Store) Record(ctx context.Context, lease Lease, p *Progress) (Recorded, error) {
	recorded, err := s.recordProgress(ctx, lease, p, true)
	if errors.Is(err, errTooOptimistic) {
		return s.recordProgress(ctx, lease, p, false)
	}
	return recorded, err
}

var errTooOptimistic = errors.New("the lease has passed on, or a tenant is being erased")

// recordProgress, when it is optimistic, writes the results before it knows that the lease is held and
// that no tenant is being erased. That saves a round trip, and it rolls back if either turns out false.
func (s *Store) recordProgress(ctx context.Context, lease Lease, p *Progress, optimistic bool) (recorded Recorded, err error) {
	tenants := p.tenants()
	err = s.changeAhead(ctx, tenants, func(c *change) error {
		owner, results := false, p.Results
		var key sqldb.Inputs
		key.Add(lease.Number, lease.Epoch)
		c.Ask("SELECT 1 FROM pombo_leases WHERE partition = $1 AND epoch = $2 FOR SHARE", key, func(int, sqldb.Row) { owner = true })
		if !optimistic {
			s.awaitLocks(c)
		}
		if owner || optimistic {
			c.block(p.Blocks)
		} else {
			results = stillListed(c.Tx, lease, results)
		}
		recorded.Deliveries = c.addResults(results)
		if optimistic && (!owner || slices.ContainsFunc(tenants, c.isBeingErased)) {
			return errTooOptimistic
		}

		if owner {
			listFlights(c.Tx, lease, p.Flights)
		}
		unlistFlights(c.Tx, lease, p.Landed)
		for key, report := range p.Reports {
			if owner && c.isLive(key.TenantID) {
				c.applyReport(key, report)
			}
		}
		recorded.Next = askCurrent(c.Tx, p.Next)
		return nil
	})
	return recorded, err
}

// addResults assumes that each delivery is as it was when its attempt began, which spares
// reading it. Only those that were canceled, replayed or erased meanwhile are read.
func (c *change) addResults(results []*webhook.Result) (recorded []webhook.Delivery) {
	edits := make([]edit, 0, len(results))
	for _, result := range results {
		if e := (edit{result.Delivery, result.Delivery, result.Heirs}); !c.isBeingErased(e.before.TenantID) {
			e.after.Record(result, c.now)
			edits = append(edits, e)
		}
	}
	saved, skipped := c.saveEdits(edits)
	if len(skipped) > 0 {
		saved = append(saved, c.addToChanged(skipped, results)...)
	}
	for _, e := range saved {
		recorded = append(recorded, e.after)
	}
	return recorded
}

// addToChanged adds the results of deliveries that changed during their attempts.
func (c *change) addToChanged(skipped []edit, results []*webhook.Result) (saved []edit) {
	var keys []webhook.DeliveryKey
	for _, e := range skipped {
		keys = append(keys, e.before.DeliveryKey)
	}
	edits := readEdits(c.Tx, isDelivery, keysOf(keys))
	for i := range edits {
		d := &edits[i].after
		result := *results[slices.IndexFunc(results, func(r *webhook.Result) bool { return r.Delivery.DeliveryKey == d.DeliveryKey })]
		if c.isErased(d.Event()) {
			result.Attempts = slices.Clone(result.Attempts)
			for i, attempt := range result.Attempts {
				result.Attempts[i] = attempt.WithoutResponse()
			}
		}
		d.Record(&result, c.now)
	}
	saved, _ = c.saveEdits(edits)
	return saved
}

func (c *change) applyReport(key webhook.SubscriptionKey, report Report) {
	sub := c.subscription(key)
	if sub == nil || sub.Reset != report.Reset || sub.Status.Closed() {
		return // the report is about an endpoint that has since been moved, resumed or given up
	}
	if c.setHealth(sub, report.Health); report.Disable != "" {
		c.setStatus(sub, webhook.Disabled)
		sub.DisabledReason = report.Disable
		c.notify(sub, webhook.Notice{Type: webhook.DisabledNotice, Reason: report.Disable})
	}
}

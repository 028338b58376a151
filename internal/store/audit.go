package store

import (
	"context"
	"errors"
	"slices"
	"strings"
)

var auditScript = compose("audit_lanes audit")

// A Fault is a broken rule of the store, and the record that breaks it.
type Fault struct{ Rule, Subject string }

// Audit checks the store's invariant and reports each fault. It only reads, in
// small steps that are each atomic, so a running service causes no false report.
// It is the one thing that scans the keyspace, since orphans are in no index.
func (s *Store) Audit(ctx context.Context, report func(Fault)) error {
	for _, p := range s.partitions {
		master, err := p.master(ctx)
		if err != nil {
			return unavailable(err)
		}
		keys := master.Scan(ctx, 0, p.root+"*", 1000).Iterator()
		for key := range keys.Vals(ctx) {
			key = strings.TrimPrefix(key, p.root)
			err := p.auditKey(ctx, key, report)
			if tenant, kind, _ := strings.Cut(key, "/"); err == nil && kind == "events" {
				err = p.auditRecords(ctx, tenant, report)
			}
			if err != nil {
				return err
			}
		}
		if err := keys.Err(); err != nil {
			return unavailable(err)
		}
	}
	return nil
}

func (p *Partition) auditKey(ctx context.Context, key string, report func(Fault)) error {
	for cursor := "0"; ; {
		rows, err := p.read(ctx, auditScript, newArguments(key, cursor))
		if err != nil {
			return err
		}
		for _, row := range rows[1:] {
			subject, rule, _ := strings.Cut(row, "\t")
			report(Fault{rule, subject})
		}
		if cursor = rows[0]; cursor == "0" {
			return nil
		}
	}
}

// auditRecords checks that each of a tenant's events can be read whole.
func (p *Partition) auditRecords(ctx context.Context, tenant string, report func(Fault)) error {
	q := EventQuery{Tenant: tenant, To: LastPosition, OldestFirst: true, Limit: readStep}
	end, err := p.OldestFinished(ctx)
	if err != nil {
		return err
	}
	for q.From <= PositionAt(end.Now)+1000 { // or it might follow publishers for ever
		positions, err := p.store.Events(ctx, q)
		if err != nil || len(positions) == 0 {
			return err
		}
		keys := eventKeys(tenant, positions)
		records, err := p.loadUpTo(ctx, keys, groupWeight, Whole)
		if errors.Is(err, errCorrupt) {
			records = make([]*Record, len(keys))
		} else if err != nil {
			return err
		}
		for i, record := range records {
			if !isWhole(record) {
				if err := p.auditAgain(ctx, keys[i], report); err != nil {
					return err
				}
			}
		}
		q.From = positions[len(records)-1] + 1
	}
	return nil
}

// auditAgain tells a damaged event from one that left Redis while it was read.
func (p *Partition) auditAgain(ctx context.Context, key eventKey, report func(Fault)) error {
	for range 3 {
		for _, parts := range []Parts{{}, Whole} {
			records, err := p.load(ctx, []eventKey{key}, parts)
			if errors.Is(err, errCorrupt) {
				continue
			}
			if err != nil || !parts.Data && records[0] == nil || parts.Data && isWhole(records[0]) {
				return err
			}
		}
	}
	report(Fault{"an event lacks its data or a delivery, or is damaged", key.tenant + "/" + key.position.String()})
	return nil
}

func isWhole(r *Record) bool {
	if r == nil {
		return false
	}
	_, _, err := r.Event.Body()
	return (err == nil || r.Event.Erased) && !slices.ContainsFunc(r.Deliveries, func(d Delivery) bool {
		_, err := d.Journal()
		return err != nil
	})
}

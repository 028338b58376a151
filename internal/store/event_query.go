package store

import (
	"context"
	"strconv"
	"strings"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// EventQuery selects a tenant's events with positions From to To, both included.
type EventQuery struct {
	Type        string // all types when empty
	Terms       []Term // the events have each of these
	From, To    webhook.Position
	OldestFirst bool
	Unscheduled bool         // leaves out the events that were published for a later time
	DueBy       webhook.Time // if it is set, leaves out those that are scheduled after it
	Limit       int

	// If Statuses is set, the events have a delivery with one of them: to one of Subscriptions, if that is set too.
	Statuses      []webhook.Status
	Subscriptions []webhook.SubscriptionKey
}

// A term that more events have than this is looked up for each of a tenant's events, and not the other way round.
const commonTerm = 2000

// Events returns the events that q selects, without their data.
func (s *Store) Events(ctx context.Context, tenant *webhook.Tenant, q EventQuery) ([]*webhook.Event, error) {
	return read(ctx, s, func(tx *sqldb.Tx) []*webhook.Event {
		b := &queryBuilder{}
		order := " ORDER BY position"
		if !q.OldestFirst {
			order += " DESC"
		}
		b.add("SELECT " + eventColumns + " FROM ")
		if len(q.Terms) > 0 && isRare(tx, q.Terms[0], tenant.ID, q) {
			b.add("(SELECT position AS found FROM pombo_terms WHERE term = ? AND position BETWEEN ? AND ? AND tenant + 0 = ?) AS terms", q.Terms[0], q.From, q.To, tenant.ID)
			b.add(" CROSS JOIN pombo_event_log e WHERE position = found AND tenant + 0 = ?", tenant.ID)
			order = strings.Replace(order, "position", "found", 1)
		} else {
			b.add("pombo_event_log e WHERE tenant = ? AND position BETWEEN ? AND ?", tenant.ID, q.From, q.To)
		}
		q.addConditions(b)
		b.add(order+" LIMIT ?", q.Limit)
		return scanEvents(tx, tenant, b.text.String(), b.args...)
	})
}

// isRare reports whether the index of terms is the quicker way to a tenant's events. It is for an ordering key, which no other tenant shares.
func isRare(tx *sqldb.Tx, term Term, tenant webhook.TenantID, q EventQuery) bool {
	var all, own int
	tx.Get(`SELECT COUNT(*), COUNT(*) FILTER (WHERE tenant = $4) FROM
		(SELECT tenant FROM pombo_terms WHERE term = $1 AND position BETWEEN $2 AND $3 ORDER BY position DESC LIMIT $5) AS latest`,
		term, q.From, q.To, tenant, commonTerm).Scan(&all, &own)
	return all < commonTerm || own >= q.Limit
}

func (q EventQuery) addConditions(b *queryBuilder) {
	if q.Type != "" {
		b.add(" AND type = ?", q.Type)
	}
	if q.Unscheduled {
		b.add(" AND deliver_at <= position")
	}
	if q.DueBy != 0 {
		b.add(" AND (deliver_at <= position OR deliver_at <= ?)", q.DueBy)
	}
	for _, term := range q.Terms {
		b.add(" AND (SELECT 1 FROM pombo_terms t WHERE t.term = ? AND t.position = e.position AND t.tenant = e.tenant) = 1", term)
	}
	if len(q.Statuses) > 0 {
		b.add(" AND (SELECT 1 FROM pombo_delivery_log d WHERE d.position = e.position AND d.tenant = e.tenant")
		if len(q.Statuses) == 1 {
			b.add(" AND d.status || '' = ?", q.Statuses[0])
		}
		if len(q.Subscriptions) > 0 {
			b.add(" AND d.subscription IN (?", q.Subscriptions[0].Number)
			for _, sub := range q.Subscriptions[1:] {
				b.add(", ?", sub.Number)
			}
			b.add(")")
		}
		b.add(" LIMIT 1) = 1")
	}
}

// A queryBuilder joins the parts of a query, and numbers the parameter that each ? stands for.
type queryBuilder struct {
	text strings.Builder
	args []any
}

func (b *queryBuilder) add(part string, args ...any) {
	for _, arg := range args {
		b.args = append(b.args, arg)
		part = strings.Replace(part, "?", "$"+strconv.Itoa(len(b.args)), 1)
	}
	b.text.WriteString(part)
}

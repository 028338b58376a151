package store

import (
	jsonv1 "encoding/json"
	"encoding/json/v2"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// This file maps each domain type to its table's columns.

const tenantColumns = "id, name, created, erased, version, last_subscription, last_position, expired_due, expired_position, accepted, backlog, stored, " + usageColumns

func scanTenant(row sqldb.Row) *webhook.Tenant {
	t := &webhook.Tenant{}
	row.Scan(
		&t.ID, &t.Name, &t.Created, &t.Erased, &t.Version, &t.LastSubscription, &t.LastPosition,
		&t.Expired.Due, &t.Expired.Position, &t.Accepted, &t.Backlog, &t.Stored,
		&t.Usage.Day, &t.Usage.Events, &t.Usage.Attempts, &t.Usage.Succeeded, &t.Usage.Failed,
	)
	return t
}

func insertTenant(tx *sqldb.Tx, t *webhook.Tenant) {
	var rows sqldb.Inputs
	rows.Add(t.ID, t.Name, t.Created, t.Erased, t.Version, t.LastSubscription, t.LastPosition,
		t.Expired.Due, t.Expired.Position, t.Accepted, t.Backlog, t.Stored, 0, 0, 0, 0, 0)
	tx.Insert("pombo_tenants", tenantColumns, rows)
}

const (
	subscriptionColumns   = "s.tenant, s.number, s.id, s.version, s.status, s.pending, s.gate, s.state"
	subscriptionByKey     = "SELECT " + subscriptionColumns + " FROM pombo_subscriptions s WHERE tenant = $1 AND number = $2"
	subscriptionsByTenant = "SELECT " + subscriptionColumns + " FROM pombo_subscriptions s WHERE tenant = $1 ORDER BY number"
)

func scanSubscription(tx *sqldb.Tx, row sqldb.Row, more ...any) (s webhook.Subscription) {
	var state string
	if row.Scan(append([]any{&s.TenantID, &s.Number, &s.ID, &s.Version, &s.Status, &s.Pending, &s.Gate, &state}, more...)...) {
		decode(tx, state, &s.State)
	}
	return s
}

func upsertSubscription(tx *sqldb.Tx, s *webhook.Subscription, reviewAt webhook.Time) {
	tx.Exec(`INSERT INTO pombo_subscriptions (tenant, number, id, version, status, pending, gate, state, unhealthy_since, review_at, breaker_open)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
		ON CONFLICT (tenant, number) DO UPDATE SET version = $4, status = $5, pending = $6, gate = $7, state = $8,
			unhealthy_since = $9, review_at = $10, breaker_open = $11`,
		s.TenantID, s.Number, s.ID, s.Version, s.Status, s.Pending, s.Gate, encode(tx, s.State), s.UnhealthySince(), reviewAt, s.Health.Breaker.Open())
}

// An event's data is left out, since it can be large. WholeEvents loads it.
const eventColumns = "position, tenant, caller_id, nonce, type, happened, ordering_key, tags, deliver_at, deliveries, trace, size"

func scanEvent(row sqldb.Row, tenant string, more ...any) *webhook.Event {
	e := &webhook.Event{Tenant: tenant}
	var orderingKey, tags []byte
	row.Scan(append([]any{
		&e.Position, &e.TenantID, &e.CallerID, &e.Nonce, &e.Type, &e.Happened, &orderingKey, &tags, &e.DeliverAt, &e.Deliveries, &e.Trace, &e.Size,
	}, more...)...)
	e.OrderingKey, e.Tags = string(orderingKey), splitTags(tags)
	return e
}

func insertEvents(tx *sqldb.Tx, events []*webhook.Event) {
	rows := make(sqldb.Inputs, 0, len(events))
	var terms sqldb.Inputs
	for _, e := range events {
		addTerms(&terms, e)
		rows.Add(e.Position, e.TenantID, e.CallerID, e.Nonce, e.Type, e.Happened, []byte(e.OrderingKey), joinTags(e.Tags), e.DeliverAt, e.Deliveries, e.Trace, e.Size, e.Compressed)
	}
	tx.Insert("pombo_event_log", eventColumns+", data", rows)
	tx.Insert("pombo_terms", termColumns, terms)
}

const (
	deliveryColumns = "position, tenant, subscription, first_due, key_hash, size, status, stage, due, reason, finished, round, attempt_count, revision, catch_up, replay, error, attempts"
	// isDelivery selects a row by the inputs that keysOf returns.
	isDelivery = "position = $1 AND tenant = $2 AND subscription = $3"
)

func scanDelivery(row sqldb.Row) (d webhook.Delivery) {
	var failure []byte
	row.Scan(&d.Position, &d.TenantID, &d.Number, &d.FirstDue, &d.KeyHash, &d.Size, &d.Status, &d.Stage, &d.Due,
		&d.Reason, &d.Finished, &d.Round, &d.AttemptCount, &d.Revision, &d.CatchUp, &d.Replay, &failure, (*[]byte)(&d.Attempts))
	d.Error = string(failure)
	return d
}

func insertDeliveries(tx *sqldb.Tx, deliveries []webhook.Delivery) {
	rows := make(sqldb.Inputs, 0, len(deliveries))
	for _, d := range deliveries {
		rows.Add(d.Position, d.TenantID, d.Number, d.FirstDue, d.KeyHash, d.Size, d.Status, d.Stage, d.Due,
			d.Reason, d.Finished, d.Round, d.AttemptCount, d.Revision, d.CatchUp, d.Replay, []byte(d.Error), d.Attempts)
	}
	tx.Insert("pombo_delivery_log", deliveryColumns, rows)
}

func keysOf(deliveries []webhook.DeliveryKey) sqldb.Inputs {
	keys := make(sqldb.Inputs, 0, len(deliveries))
	for _, key := range deliveries {
		keys.Add(key.Position, key.TenantID, key.Number)
	}
	return keys
}

const replayColumns = "tenant, id, subscription, status, due, progress, succeeded, failed"

func scanReplay(tx *sqldb.Tx, row sqldb.Row) *webhook.Replay {
	r := &webhook.Replay{}
	var progress string
	if row.Scan(&r.TenantID, &r.ID, &r.Number, &r.Status, &r.Due, &progress, &r.Succeeded, &r.Failed) {
		decode(tx, progress, &r.ReplayRange)
	}
	return r
}

func upsertReplay(tx *sqldb.Tx, r *webhook.Replay) {
	tx.Exec("INSERT INTO pombo_replays ("+replayColumns+`) VALUES ($1, $2, $3, $4, $5, $6, 0, 0)
		ON CONFLICT (tenant, id) DO UPDATE SET status = $4, due = $5, progress = $6`,
		r.TenantID, r.ID, r.Number, r.Status, r.Due, encode(tx, r.ReplayRange))
}

// documents are the options of every column that holds JSON.
var documents = json.JoinOptions(input.Payload, jsonv1.FormatDurationAsNano(true))

func encode(tx *sqldb.Tx, value any) string {
	document, err := json.Marshal(value, documents)
	tx.Fail(err)
	return string(document)
}

func decode(tx *sqldb.Tx, document string, into any) {
	if json.Unmarshal([]byte(document), into, documents) != nil {
		tx.Fail(webhook.ErrDamaged)
	}
}

package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pombo/pombo/internal/audit"
	"github.com/pombo/pombo/internal/sqldb"
)

type exportedTable struct {
	name, columns string
	rest          string // of its query, after the name
}

// An export counts afresh, so that importing it repairs any counter that Breaches finds wrong.
var recounting = strings.NewReplacer(" pending,", " "+countedPending+",", " backlog, stored", " "+countedBacklog+", "+countedStored)

// An erased tenant's rows wait for their removal, and must not outlive it in an export.
const ofLiveTenants = " WHERE tenant NOT IN (SELECT id FROM pombo_tenants WHERE erased > 0)"

// exportedTables are all that an export holds, beside the facts in pombo_meta.
var exportedTables = []exportedTable{
	{"pombo_tenants", tenantColumns, " t WHERE erased = 0"},
	{"pombo_subscriptions", "tenant, number, id, version, status, pending, gate, state, unhealthy_since, breaker_open, review_at", " s"},
	{"pombo_subscription_settings", settingsColumns, ""},
	{"pombo_past_settings", pastColumns, ""},
	{"pombo_signing_profiles", "name, document", ""},
	{"pombo_tenant_profiles", "tenant, title, document", ""},
	{"pombo_usage", "tenant, " + usageColumns, ""},
	{"pombo_audit", audit.Columns, ""},
	{"pombo_terms", termColumns, ofLiveTenants},
	{"pombo_event_log", eventColumns + ", data", ofLiveTenants},
	{"pombo_delivery_log", deliveryColumns, ofLiveTenants},
	{"pombo_replays", replayColumns, ""},
	{"pombo_notices", "id, at, type, data", ""},
	{"pombo_keys", "digest, id, name, role, created", ""},
	{"pombo_tokens", "digest, id, tenant, created, expires, options", ""},
	{"pombo_event_types", "name, document", ""},
	{"pombo_mail", "tenant, kind, recipient, due, again, deferrals, told", ofLiveTenants},
	{"pombo_mail_watched", "tenant, number, unhealthy_since", ofLiveTenants},
}

// A page stays this small, so that one transaction can restore it.
const (
	pageRows    = 4000
	pageWeight  = 4 << 20
	valueWeight = 8
)

// Page is some rows of one table. Each value is an int64, a string or a []byte, which is nil for NULL.
type Page struct {
	Table, Columns string
	Rows           sqldb.Inputs
}

// Snapshot is the whole store at one moment.
type Snapshot struct {
	Tally          Tally
	Facts          map[string]string // those that are not about this one database
	EncryptionKeys []string          // fingerprints

	tx *sqldb.Tx
}

// Snapshot calls use with the store as it is now, while nodes go on writing to it.
func (s *Store) Snapshot(ctx context.Context, use func(*Snapshot) error) error {
	return s.db.Snapshot(ctx, func(tx *sqldb.Tx) error {
		if getMeta(tx, metaRestoring) != "" {
			return ErrRestoring
		}
		snapshot := &Snapshot{Tally: tally(tx), Facts: map[string]string{}, EncryptionKeys: encryptionKeys(tx), tx: tx}
		for row := range tx.Query("SELECT name, value FROM pombo_meta WHERE name NOT IN ($1, $2, $3)", metaFormat, MetaInstance, metaPartitions) {
			var name, value string
			row.Scan(&name, &value)
			snapshot.Facts[name] = value
		}
		if tx.Err() != nil {
			return tx.Err()
		}
		return use(snapshot)
	})
}

// Pages hands every row to use, until that returns an error.
func (s *Snapshot) Pages(use func(Page) error) error {
	for _, table := range exportedTables {
		page, weight := Page{Table: table.name, Columns: table.columns}, 0
		into := make([]any, strings.Count(table.columns, ",")+1)
		for row := range s.tx.Query("SELECT " + recounting.Replace(table.columns) + " FROM " + table.name + table.rest) {
			values, size := scanValues(row, into)
			page.Rows = append(page.Rows, values)
			if weight += size; weight >= pageWeight || len(page.Rows) == pageRows {
				if err := use(page); err != nil {
					return err
				}
				page.Rows, weight = nil, 0
			}
		}
		if len(page.Rows) > 0 && s.tx.Err() == nil {
			if err := use(page); err != nil {
				return err
			}
		}
	}
	return s.tx.Err()
}

func scanValues(row sqldb.Row, into []any) (values []any, size int) {
	values = make([]any, len(into))
	for i := range values {
		into[i] = &values[i]
	}
	row.Scan(into...)
	for i := range values {
		switch value := values[i].(type) {
		case nil:
			values[i] = []byte(nil) // only columns of bytes can be NULL
		case []byte:
			size += len(value)
		case string:
			size += len(value)
		}
	}
	return values, size + len(values)*valueWeight
}

// AddPage restores the source's next page, unless an earlier run has.
func (r *Restore) AddPage(ctx context.Context, page Page) error {
	// The names go into a statement, and they come from a file.
	if !slices.ContainsFunc(exportedTables, func(t exportedTable) bool { return t.name == page.Table && t.columns == page.Columns }) {
		return fmt.Errorf("this pombo has no table %.100q with the export's columns: import it with the release that wrote it", page.Table)
	}
	r.pages++
	return r.step(ctx, func(c *change) error {
		if getMetaNumber(c.Tx, metaRestoredPages) < r.pages {
			c.Insert(page.Table, page.Columns, page.Rows)
			setMeta(c.Tx, metaRestoredPages, strconv.Itoa(r.pages))
		}
		return nil
	})
}

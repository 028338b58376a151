package backup

import (
	"context"
	"crypto/rand"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/store"
)

const pageEvents = 250

type exporter struct {
	Tiers
	history  *history.History
	out      *frameWriter
	progress Progress
	total    int64
	summary  Summary
}

// Export writes everything to out. Beside a running service it is no snapshot,
// but has every event that was accepted before it began and is still kept.
func Export(ctx context.Context, from Tiers, out io.Writer, progress Progress) (Summary, error) {
	if err := from.Store.Whole(); err != nil {
		return Summary{}, err
	}
	e := &exporter{Tiers: from, history: from.history(), out: newFrameWriter(out), progress: progress}
	err := e.run(ctx)
	return e.summary, err
}

// history reads both tiers as one.
func (t Tiers) history() *history.History {
	var config history.Config
	if t.Archive != nil {
		config.Archive = t.Archive
	}
	return history.New(t.Store, nil, config, slog.Default())
}

func (e *exporter) run(ctx context.Context) error {
	tenants, err := e.Store.Tenants(ctx, store.LastPosition, -1)
	if err != nil {
		return err
	}
	if err := e.writeHeader(ctx, tenants); err != nil {
		return err
	}
	for _, tenant := range slices.Backward(tenants) {
		if err := e.writeTenant(ctx, tenant.Name); err != nil {
			return err
		}
	}
	if err := e.writeShared(ctx); err != nil {
		return err
	}
	e.out.writeJSON(summaryFrame, e.summary)
	return e.out.flush()
}

func (e *exporter) writeHeader(ctx context.Context, tenants []store.TenantEntry) error {
	keys, err := e.fingerprints(ctx)
	if err != nil {
		return err
	}
	if e.total, err = e.archived(ctx); err != nil {
		return err
	}
	for _, tenant := range tenants {
		count, err := e.Store.Count(ctx, tenant.Name)
		if err != nil {
			return err
		}
		e.total += count
	}
	e.out.writeJSON(headerFrame, header{
		Version: version, ID: rand.Text(), Made: time.Now().UTC(), Store: e.Store.ID(), Keys: keys, Events: e.total,
	})
	return nil
}

// archived counts the events in the archive.
func (t Tiers) archived(ctx context.Context) (int64, error) {
	if t.Archive == nil {
		return 0, nil
	}
	stats, err := t.Archive.Stats(ctx)
	return stats.Events, err
}

// writeTenant reads jobs before events, so a replay that is running may repeat
// some of its range after an import, but skips none.
func (e *exporter) writeTenant(ctx context.Context, name string) error {
	copied, tenant, err := e.Store.ExportTenant(ctx, name)
	if err != nil || tenant.Created == 0 {
		return err
	}
	e.summary.countTenant(copied)
	e.out.writeJSON(tenantFrame, copied)
	for next, more := store.Position(0), true; more; {
		if next, more, err = e.writePage(ctx, tenant, next); err != nil {
			return err
		}
	}
	if tenant, err = e.Store.Tenant(ctx, name); err != nil {
		return err
	}
	e.out.writeJSON(tenantEndFrame, tenantEnd{tenant.Expired.Turn, tenant.Expired.Position})
	return e.out.err
}

func (e *exporter) writePage(ctx context.Context, tenant *store.Tenant, from store.Position) (next store.Position, more bool, err error) {
	positions, err := e.history.Positions(ctx, tenant, store.EventQuery{From: from, To: tenant.Now, OldestFirst: true, Limit: pageEvents})
	if err != nil || len(positions) == 0 {
		return 0, false, err
	}
	headers, err := e.history.Load(ctx, tenant, positions, store.Parts{})
	if err != nil {
		return 0, false, err
	}
	covered, records, err := e.history.Reload(ctx, tenant, headers, store.Whole)
	if err != nil {
		return 0, false, err
	}
	var payload []byte
	for _, record := range records {
		if !record.Archived {
			record.Finished = finishedAt(record, tenant.Now)
		}
		e.summary.countEvent(record)
		payload = appendEvent(payload[:0], record)
		e.out.write(eventFrame, payload)
	}
	e.progress(e.summary.Events, e.total)
	return positions[covered-1] + 1, true, e.out.err
}

// finishedAt tells when an event in Redis finished, from its attempts. Where no
// attempt ended a delivery it answers now, so that the event cannot expire early.
func finishedAt(record *store.Record, now store.Position) store.Millis {
	finished := record.Event.Position.Time()
	for _, d := range record.Deliveries {
		journal, err := d.Journal()
		if err != nil || len(journal.Attempts) == 0 {
			return store.Millis(now / 1000)
		}
		last := journal.Attempts[len(journal.Attempts)-1]
		if d.Status != store.StatusSucceeded && (d.Status != store.StatusFailed || journal.Ending != last.Verdict) {
			return store.Millis(now / 1000)
		}
		if end := last.StartedAt.Add(last.Duration); end.After(finished) {
			finished = end
		}
	}
	return store.Millis(finished.UnixMilli())
}

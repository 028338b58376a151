package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/subscriptions"
)

// What one step of an import may weigh, as bytes with a KiB more for each delivery.
const (
	redisStep   = 1 << 20
	archiveStep = 8 << 20
)

// Why a store does not take an export.
var (
	ErrNotEmpty    = errors.New("the store or its archive is not empty; import into a new --data-dir, or an empty Redis and archive")
	ErrOtherImport = errors.New("the store holds part of another export; finish importing that one, or start again with an empty store and archive")
	ErrTooLarge    = errors.New("the export does not fit in Redis; give it more memory (--max-memory for a private one), then run the import again")
)

// Verify reads a whole export and returns what it holds. Its progress is in bytes.
func Verify(ctx context.Context, in io.Reader, progress Progress) (Summary, error) {
	r, err := newFrameReader(in)
	if err != nil {
		return Summary{}, err
	}
	if _, err := readHeader(r); err != nil {
		return Summary{}, err
	}
	for {
		k, payload, err := r.next()
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return Summary{}, err
		}
		progress(r.offset, 0)
		if k == summaryFrame {
			var summary Summary
			err := errors.Join(r.parse(payload, &summary), r.end())
			return summary, err
		}
	}
}

type importer struct {
	Tiers
	in       *frameReader
	progress Progress
	total    int64
	summary  Summary

	tenant             *store.TenantCopy // whose events are being read
	toRedis, toArchive step
}

type step struct {
	records []*store.Record
	weight  int
}

// Import reads an export into empty tiers. Until it has ended the store is not
// Whole, and the same export can be imported again to finish it. keys must open
// the export's secrets.
func Import(ctx context.Context, into Tiers, keys subscriptions.Keyring, in io.Reader, progress Progress) (Summary, error) {
	r, err := newFrameReader(in)
	if err != nil {
		return Summary{}, err
	}
	h, err := readHeader(r)
	if err != nil {
		return Summary{}, err
	}
	if i := slices.IndexFunc(h.Keys, func(fingerprint string) bool { return !keys.Has(fingerprint) }); i >= 0 {
		return Summary{}, fmt.Errorf("the export's secrets need an encryption key that was not given (fingerprint %s); "+
			"give the exported service's --encryption-key, or copy keys.env from its data directory to this one", h.Keys[i])
	}
	if err := into.checkEmpty(ctx, h.ID); err != nil {
		return Summary{}, err
	}
	if into.Archive != nil {
		if err := into.Store.PinArchive(ctx, into.Archive.ID()); err != nil {
			return Summary{}, err
		}
	}
	if err := into.Store.BeginImport(ctx, h.ID, h.Store); err != nil {
		return Summary{}, err
	}

	i := &importer{Tiers: into, in: r, progress: progress, total: h.Events}
	if err := i.run(ctx); err != nil {
		return i.summary, fmt.Errorf("%w. The store now holds part of the export, and is not served until an import of the same export ends", err)
	}
	return i.summary, nil
}

func (t Tiers) checkEmpty(ctx context.Context, exportID string) error {
	if importing := t.Store.Importing(); importing == exportID {
		return nil
	} else if importing != "" {
		return ErrOtherImport
	}
	tenants, err := t.Store.Tenants(ctx, store.LastPosition, 1)
	if err != nil {
		return err
	}
	archived, err := t.archived(ctx)
	if err == nil && (len(tenants) > 0 || archived > 0) {
		err = ErrNotEmpty
	}
	return err
}

func (i *importer) run(ctx context.Context) error {
	for {
		k, payload, err := i.in.next()
		if err != nil {
			return err
		}
		if k == summaryFrame {
			return i.finish(ctx, payload)
		}
		if err := i.apply(ctx, k, payload); err != nil {
			return err
		}
	}
}

func (i *importer) apply(ctx context.Context, k kind, payload []byte) error {
	switch inTenant := i.tenant != nil; {
	case k == tenantFrame && !inTenant:
		return parsed(i.in, payload, func(tenant *store.TenantCopy) error {
			i.tenant = tenant
			i.summary.countTenant(tenant)
			return i.Store.ImportTenant(ctx, tenant)
		})
	case k == eventFrame && inTenant:
		return i.addEvent(ctx, payload)
	case k == tenantEndFrame && inTenant:
		return parsed(i.in, payload, func(end *tenantEnd) error { return i.endTenant(ctx, end) })
	case inTenant:
		return i.in.damaged("a record is out of place")
	}
	return i.applyShared(ctx, k, payload)
}

func parsed[T any](r *frameReader, payload []byte, use func(*T) error) error {
	document := new(T)
	if err := r.parse(payload, document); err != nil {
		return err
	}
	return use(document)
}

// addEvent sends finished events straight to the archive, so Redis need only
// hold the pending ones.
func (i *importer) addEvent(ctx context.Context, payload []byte) error {
	record, ok := parseEvent(i.tenant.Name, payload)
	if !ok {
		return i.in.damaged("an event cannot be read")
	}
	i.summary.countEvent(record)
	i.progress(i.summary.Events, i.total)
	to, full, flush := &i.toRedis, redisStep, i.flushToRedis
	if i.Archive != nil && pendingIn(record) == 0 {
		to, full, flush = &i.toArchive, archiveStep, i.flushToArchive
	}
	to.records = append(to.records, record)
	if to.weight += len(payload) + (1+len(record.Deliveries))<<10; to.weight < full {
		return nil
	}
	return flush(ctx)
}

func (s *step) take() []*store.Record {
	records := s.records
	*s = step{}
	return records
}

func (i *importer) flushToRedis(ctx context.Context) error {
	if len(i.toRedis.records) == 0 {
		return nil
	}
	if err := i.Store.MeasureMemory(ctx); err != nil {
		return err
	}
	// An export of a store that was full must fit in another of its size.
	if i.Store.PartitionOf(i.tenant.Name).Memory().Share() >= (1+store.FullAt)/2 {
		return ErrTooLarge
	}
	return i.Store.Restore(ctx, i.tenant.Name, i.toRedis.take())
}

func (i *importer) flushToArchive(ctx context.Context) error {
	records := i.toArchive.take()
	if len(records) == 0 {
		return nil
	}
	if err := i.Store.NoteArchived(ctx, i.tenant.Name, records); err != nil {
		return err
	}
	return i.Archive.Put(ctx, records)
}

func (i *importer) endTenant(ctx context.Context, end *tenantEnd) error {
	if err := errors.Join(i.flushToRedis(ctx), i.flushToArchive(ctx)); err != nil {
		return err
	}
	tenant := i.tenant
	i.tenant = nil
	if end.ExpiredTurn != 0 {
		if err := i.Store.NoteExpired(ctx, map[string]store.Place{tenant.Name: {Turn: end.ExpiredTurn, Position: end.ExpiredPosition}}); err != nil {
			return err
		}
	}
	return i.Store.ImportJobs(ctx, tenant)
}

func (i *importer) finish(ctx context.Context, payload []byte) error {
	var want Summary
	if err := errors.Join(i.in.parse(payload, &want), i.in.end()); err != nil {
		return err
	}
	if i.tenant != nil || want != i.summary {
		return i.in.damaged("its records do not add up")
	}
	return i.Store.EndImport(ctx)
}

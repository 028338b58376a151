package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/pombo/pombo/internal/format1"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

// Verify reads a whole export, and returns an error if it is damaged. Its progress is in bytes.
func Verify(ctx context.Context, in io.Reader, progress Progress) error {
	r, _, err := open(in)
	if err == nil {
		_, err = r.eachFrame(func(byte, []byte) error {
			progress(r.offset, 0)
			return ctx.Err()
		})
	}
	return err
}

// Import reads an export into an empty database. Until it has ended the database is not
// served, and the same export can be imported again to finish it. keys must open
// the export's secrets.
func Import(ctx context.Context, into *store.Store, keys subscriptions.Keyring, in io.Reader, progress Progress) (tally store.Tally, err error) {
	r, h, err := open(in)
	if err != nil {
		return tally, err
	}
	if i := slices.IndexFunc(h.Keys, func(fingerprint string) bool { return !keys.Has(fingerprint) }); i >= 0 {
		return tally, fmt.Errorf("the export's secrets need an encryption key that was not given (fingerprint %s); "+
			"give the exported service's --encryption-key, or copy keys.env from its data directory to this one", h.Keys[i])
	}
	read := readPages
	if h.Version == 1 {
		read, h.Facts = readFormat1, format1.Facts(h.Store, h.Keys)
	}
	restore, err := into.BeginRestore(ctx, "export "+h.ID, h.Facts)
	if err != nil {
		return tally, err
	}
	if tally, err = read(ctx, r, restore, func(events int64) { progress(events, h.Events) }); err == nil {
		err = restore.Check(ctx, tally)
	}
	if err == nil {
		err = restore.End(ctx)
	}
	if err != nil {
		return tally, fmt.Errorf("%w. The database now holds part of the export, and is not served until an import of the same export ends", err)
	}
	return tally, nil
}

func readPages(ctx context.Context, r *frameReader, into *store.Restore, progress func(int64)) (store.Tally, error) {
	var events int64
	return r.eachFrame(func(kind byte, payload []byte) error {
		page, ok := parsePage(payload)
		if !ok || kind != pageFrame {
			return webhook.ErrDamaged
		}
		if page.Table == eventTable {
			events += int64(len(page.Rows))
			progress(events)
		}
		return into.AddPage(ctx, page)
	})
}

func readFormat1(ctx context.Context, r *frameReader, into *store.Restore, progress func(int64)) (store.Tally, error) {
	importer := format1.NewImporter(into, progress)
	summary, err := r.eachFrame(func(kind byte, payload []byte) error { return importer.Add(ctx, kind, payload) })
	if err != nil {
		return summary, err
	}
	tally, err := importer.Finish(ctx)
	summary.DataBytes, summary.Deliveries, summary.AttemptBytes = tally.DataBytes, tally.Deliveries, tally.AttemptBytes // version 1 does not count these
	return summary, err
}

func open(in io.Reader) (r *frameReader, h header, err error) {
	if r, err = newFrameReader(in); err == nil {
		h, err = readHeader(r)
	}
	return r, h, err
}

// eachFrame calls use with each frame between the header and the summary, which it returns.
func (r *frameReader) eachFrame(use func(kind byte, payload []byte) error) (summary store.Tally, err error) {
	for err == nil {
		kind, payload, readErr := r.next()
		if readErr != nil {
			return summary, readErr
		}
		if kind == summaryFrame {
			err = cmp.Or(r.parse(payload, &summary), r.end())
			return summary, err
		}
		err = use(kind, payload)
	}
	if errors.Is(err, webhook.ErrDamaged) {
		err = r.damaged("a record cannot be read")
	}
	return summary, err
}

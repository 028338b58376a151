package backup

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"time"

	"github.com/pombo/pombo/internal/store"
)

// Export writes the store as it is at one moment, whether or not a service is running.
func Export(ctx context.Context, from *store.Store, out io.Writer, progress Progress) (tally store.Tally, err error) {
	w := newFrameWriter(out)
	err = from.Snapshot(ctx, func(snapshot *store.Snapshot) error {
		tally = snapshot.Tally
		w.writeJSON(headerFrame, header{
			Version: store.Format, ID: rand.Text(), Made: time.Now().UTC(), Keys: snapshot.EncryptionKeys, Events: tally.Events, Facts: snapshot.Facts,
		})
		var payload []byte
		var events int64
		return snapshot.Pages(func(page store.Page) (err error) {
			if payload, err = appendPage(payload[:0], page); err != nil {
				return err
			}
			if w.write(pageFrame, payload); page.Table == eventTable {
				events += int64(len(page.Rows))
				progress(events, tally.Events)
			}
			return cmp.Or(w.err, ctx.Err())
		})
	})
	if err != nil {
		return tally, err
	}
	w.writeJSON(summaryFrame, tally)
	return tally, w.flush()
}

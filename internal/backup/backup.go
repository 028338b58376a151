// Package backup streams everything that a service keeps into one file, and from
// that file into an empty store. Either store can be in SQLite or in PostgreSQL.
package backup

import (
	"fmt"
	"time"

	"github.com/pombo/pombo/internal/store"
)

// Progress hears how many events are done, and about how many there are, if that is known.
type Progress func(done, total int64)

const eventTable = "pombo_event_log"

type header struct {
	Version int       `json:"version"` // the format of the store that was exported
	ID      string    `json:"id"`
	Made    time.Time `json:"made"`
	Keys    []string  `json:"keys"` // fingerprints of the encryption keys that its secrets need
	Events  int64     `json:"events"`

	Facts map[string]string `json:"facts"`
	Store string            `json:"store,omitzero"` // version 1 has the store's id in place of facts
}

func readHeader(r *frameReader) (h header, err error) {
	kind, payload, err := r.next()
	if err != nil {
		return h, err
	}
	if kind != headerFrame {
		return h, r.damaged("its header is missing")
	}
	if err = r.parse(payload, &h); err == nil && (h.Version < 1 || h.Version > store.Format) {
		err = fmt.Errorf("the export has version %d and this pombo reads up to version %d: import it with the release that wrote it, or a later one", h.Version, store.Format)
	}
	return h, err
}

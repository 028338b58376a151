// Package backup streams everything that a service keeps into one file, and
// from that file into an empty store of any shape.
package backup

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/archive"
	"github.com/pombo/pombo/internal/store"
)

// version is that of the file. It rises with store.Format, whose records the file holds.
const version = 1

// Tiers are where a service keeps its data.
type Tiers struct {
	Redis   redis.UniversalClient
	Store   *store.Store
	Archive *archive.Archive // nil if there is none
}

// Summary counts what an export holds.
type Summary struct {
	Tenants       int64 `json:"tenants"`
	Subscriptions int64 `json:"subscriptions"`
	Events        int64 `json:"events"`
	Pending       int64 `json:"pending"` // deliveries
}

func (s *Summary) countTenant(tenant *store.TenantCopy) {
	s.Tenants++
	s.Subscriptions += int64(len(tenant.Lanes))
}

func (s *Summary) countEvent(record *store.Record) {
	s.Events++
	s.Pending += pendingIn(record)
}

func pendingIn(record *store.Record) (pending int64) {
	for _, d := range record.Deliveries {
		if d.Status == store.StatusPending {
			pending++
		}
	}
	return pending
}

// Progress hears how many events are done, and about how many there are, if that is known.
type Progress func(done, total int64)

type header struct {
	Version int       `json:"version"`
	ID      string    `json:"id"`
	Made    time.Time `json:"made"`
	Store   string    `json:"store"`
	Keys    []string  `json:"keys"`   // fingerprints of the encryption keys that its secrets need
	Events  int64     `json:"events"` // about
}

func readHeader(r *frameReader) (h header, err error) {
	k, payload, err := r.next()
	if err != nil {
		return h, err
	}
	if k != headerFrame {
		return h, r.damaged("its header is missing")
	}
	if err = r.parse(payload, &h); err == nil && h.Version != version {
		err = fmt.Errorf("the export has version %d and this pombo reads version %d: import it with the release that wrote it, or a later one", h.Version, version)
	}
	return h, err
}

// tenantEnd is read after a tenant's events, since some may expire meanwhile.
type tenantEnd struct {
	ExpiredTurn     store.Position `json:"expired_turn"`
	ExpiredPosition store.Position `json:"expired_position"`
}

// An event's frame is its position (8 bytes), the length of its description (4),
// the description and the data.
const eventHead = 12

func appendEvent(payload []byte, record *store.Record) []byte {
	description, data := record.Pack()
	payload = binary.BigEndian.AppendUint64(payload, uint64(record.Event.Position))
	payload = binary.BigEndian.AppendUint32(payload, uint32(len(description)))
	return append(append(payload, description...), data...)
}

func parseEvent(tenant string, payload []byte) (record *store.Record, ok bool) {
	if len(payload) < eventHead {
		return nil, false
	}
	position, length, rest := binary.BigEndian.Uint64(payload), int64(binary.BigEndian.Uint32(payload[8:])), payload[eventHead:]
	if length > int64(len(rest)) {
		return nil, false
	}
	record, err := store.Unpack(tenant, store.Position(position), rest[:length], rest[length:])
	return record, err == nil
}

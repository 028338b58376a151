package format1

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

// The kinds of frame between an export's header and its summary. All but an event's hold JSON.
const (
	tenantFrame    = 'T'
	eventFrame     = 'E' // of the tenant before it, oldest first
	tenantEndFrame = 'Z'
	noticesFrame   = 'N'
	accessFrame    = 'A'
	catalogFrame   = 'C'
	keysFrame      = 'K'
)

// Importer restores the frames of an export of version 1.
type Importer struct{ copier }

// NewImporter returns an Importer that tells progress how many events it has restored.
func NewImporter(into *store.Restore, progress func(events int64)) *Importer {
	return &Importer{copier{into: into, progress: progress}}
}

// Add takes the next frame. It returns webhook.ErrDamaged for one that it cannot use.
func (i *Importer) Add(ctx context.Context, kind byte, payload []byte) error {
	if inTenant := i.part != nil; inTenant != (kind == eventFrame || kind == tenantEndFrame) {
		return webhook.ErrDamaged
	}
	switch kind {
	case tenantFrame:
		return parsed(payload, func(t tenant) error { return i.beginTenant(&t) })
	case eventFrame:
		return i.addEventFrame(ctx, payload)
	case tenantEndFrame:
		return parsed(payload, func(end tenantEnd) error {
			i.part.Tenant.Expired = webhook.Place(end)
			return i.endTenant(ctx)
		})
	case noticesFrame:
		return parsed(payload, func(entries []string) error { return i.addNotices(ctx, 0, entries) })
	case accessFrame:
		return parsed(payload, func(access struct{ Keys, Tokens map[string]credential }) error {
			return errors.Join(i.addKeys(ctx, access.Keys), i.addTokens(ctx, access.Tokens))
		})
	case catalogFrame:
		return parsed(payload, func(documents []json.RawMessage) (err error) {
			for n := 0; n < len(documents) && err == nil; n++ {
				err = i.addEventType(ctx, string(documents[n]))
			}
			return err
		})
	case keysFrame:
		return nil // each subscription names its own encryption key
	}
	return webhook.ErrDamaged
}

// tenantEnd was read after the tenant's events, since some may have expired meanwhile.
type tenantEnd struct {
	Due      webhook.Time     `json:"expired_turn,string"`
	Position webhook.Position `json:"expired_position,string"`
}

func parsed[T any](payload []byte, use func(T) error) error {
	document, err := parse[T](string(payload))
	if err != nil {
		return err
	}
	return use(document)
}

// An event's frame is its position (8 bytes), the length of its description (4), the description and the data.
func (i *Importer) addEventFrame(ctx context.Context, payload []byte) error {
	const head = 12
	if len(payload) < head {
		return webhook.ErrDamaged
	}
	position, length, rest := binary.BigEndian.Uint64(payload), int64(binary.BigEndian.Uint32(payload[8:])), payload[head:]
	if length > int64(len(rest)) {
		return webhook.ErrDamaged
	}
	r, err := unpack(webhook.Position(position), rest[:length], rest[length:])
	if err != nil {
		return err
	}
	return i.addEvent(ctx, r)
}

// Finish writes what is left, and returns the tally of all frames.
func (i *Importer) Finish(ctx context.Context) (store.Tally, error) { return i.tally, i.flush(ctx) }

package webhook

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"strings"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/oklog/ulid/v2"
)

// ErrDamaged says that a stored record cannot be decoded.
var ErrDamaged = errors.New("a stored record is damaged; run pombo doctor")

// EventKey identifies a stored event.
type EventKey struct {
	TenantID TenantID
	Position Position
}

// Event is one published fact. Once it is accepted it is read-only and may be shared.
type Event struct {
	EventKey
	Tenant      string
	CallerID    string // empty if pombo generated the id
	Nonce       int64  // 56 random bits for a generated id
	Type        string
	Happened    string // the caller's timestamp, if it gave one
	OrderingKey string
	Tags        []string
	DeliverAt   Time   // zero unless the event is scheduled
	Deliveries  int    // how many it had when it was accepted
	Trace       string // the W3C traceparent of the publish, if that was sampled
	Size        int    // of the data as published; zero once the event is erased
	Test        bool   // it is a sample, and is never stored
	Compressed  []byte // the data, in S2's block format; nil unless it was loaded

	built    sync.Once
	envelope []byte
	buildErr error
}

const (
	idPrefix        = "evt_"
	timestampLayout = "2006-01-02T15:04:05.000000Z"
)

var scratchPool = sync.Pool{New: func() any { return new([]byte) }}

// SetData gives a new event its data and its nonce.
func (e *Event) SetData(data []byte) {
	scratch := scratchPool.Get().(*[]byte)
	defer scratchPool.Put(scratch)
	*scratch = s2.Encode((*scratch)[:cap(*scratch)], data) //nolint:staticcheck // S2 is the format of stored events
	e.Size, e.Compressed = len(data), append([]byte(nil), *scratch...)

	var random [8]byte
	rand.Read(random[1:])
	e.Nonce = int64(binary.BigEndian.Uint64(random[:]))
}

// Erased reports whether the event's data has been erased.
func (e *Event) Erased() bool { return e.Size == 0 }

// ID returns the caller's id, or else the generated one. A generated id is a ULID
// that holds the event's position, so finding it needs no index. It ends in a
// checksum, which tells it apart from callers' own ULIDs.
func (e *Event) ID() string {
	if e.CallerID != "" {
		return e.CallerID
	}
	var id ulid.ULID
	_ = id.SetTime(uint64(e.Position / 1000)) // positions are far below ULID's limit
	const randomBits = 54
	binary.BigEndian.PutUint64(id[6:], uint64(e.Position%1000)<<randomBits|uint64(e.Nonce)&(1<<randomBits-1))
	binary.BigEndian.PutUint16(id[14:], checksum(id))
	return idPrefix + id.String()
}

func checksum(id ulid.ULID) uint16 { return uint16(crc32.ChecksumIEEE(id[:14])) }

// PositionIn returns the position inside id, if id has the form of a generated one.
func PositionIn(id string) (Position, bool) {
	text, ok := strings.CutPrefix(id, idPrefix)
	if !ok {
		return 0, false
	}
	parsed, err := ulid.ParseStrict(text)
	position := Position(parsed.Time())*1000 + Position(parsed[6])<<2 + Position(parsed[7]>>6)
	return position, err == nil && position < Never && binary.BigEndian.Uint16(parsed[14:]) == checksum(parsed)
}

// Timestamp returns when the event happened, in RFC 3339.
func (e *Event) Timestamp() string {
	if e.Happened != "" {
		return e.Happened
	}
	return e.Position.UTC().Format(timestampLayout)
}

// Place returns where the event stands in its tenant's feed.
func (e *Event) Place() Place { return Place{max(e.Position, e.DeliverAt), e.Position} }

// IsScheduledAfter reports whether the event was published for a time that is still ahead.
func (e *Event) IsScheduledAfter(now Time) bool { return e.DeliverAt > max(now, e.Position) }

// KeyHash stands for the ordering key in deliveries. Two keys with the same hash
// would only be sent one after the other, which is safe.
func (e *Event) KeyHash() int64 {
	if e.OrderingKey == "" {
		return 0
	}
	digest := sha256.Sum256([]byte(e.OrderingKey))
	return int64(binary.BigEndian.Uint64(digest[:]))
}

// Body returns the envelope that receivers get, and the data within it. It depends
// on the stored event alone, so every attempt and replay sends the same bytes.
func (e *Event) Body() (envelope, data []byte, err error) {
	e.built.Do(func() {
		// Names and timestamps hold nothing that JSON would escape.
		beforeData := `","data":`
		if e.Test {
			beforeData = `","test":true,"data":`
		}
		head := `{"id":"` + e.ID() + `","tenant":"` + e.Tenant + `","type":"` + e.Type + `","timestamp":"` + e.Timestamp() + beforeData
		if size, err := s2.DecodedLen(e.Compressed); err != nil || size != e.Size {
			e.buildErr = ErrDamaged
			return
		}
		e.envelope = make([]byte, len(head)+e.Size+1)
		_, e.buildErr = s2.Decode(e.envelope[copy(e.envelope, head):], e.Compressed)
		e.envelope[len(e.envelope)-1] = '}'
	})
	if e.buildErr != nil {
		return nil, nil, e.buildErr
	}
	end := len(e.envelope) - 1
	return e.envelope, e.envelope[end-e.Size : end], nil
}

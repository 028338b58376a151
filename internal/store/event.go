package store

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/oklog/ulid/v2"
)

// Event is one published fact. Once accepted it is read-only and may be shared.
type Event struct {
	Tenant      string
	Position    Position
	CallerID    string // empty if the id is generated
	Type        string
	Happened    string // the caller's timestamp, if it gave one
	OrderingKey string
	DeliverAt   Position // zero unless scheduled
	Size        int      // of the data as published
	Lanes       []int    // those that wanted it when it was accepted
	Erased      bool
	Trace       string // the W3C traceparent of its publishing, if that was sampled

	nonce  [7]byte // the random part of a generated id
	packed []byte  // the data, compressed; nil if it was not loaded

	built    sync.Once
	envelope []byte
	buildErr error
}

const (
	idPrefix        = "evt_"
	timestampLayout = "2006-01-02T15:04:05.000000Z"
)

// SetData gives a new event its data.
func (e *Event) SetData(data []byte) {
	scratch := scratchPool.Get().(*[]byte)
	defer scratchPool.Put(scratch)
	*scratch = s2.Encode((*scratch)[:cap(*scratch)], data)
	e.Size, e.packed = len(data), append([]byte(nil), *scratch...)
	rand.Read(e.nonce[:])
}

var scratchPool = sync.Pool{New: func() any { return new([]byte) }}

// ID returns the caller's id or the generated one. That is a ULID which holds
// the event's position, so that finding it needs no index, and ends in a
// checksum, which tells it from callers' own ULIDs.
func (e *Event) ID() string {
	if e.CallerID != "" {
		return e.CallerID
	}
	var id ulid.ULID
	_ = id.SetTime(uint64(e.Position / 1000)) // positions are far below ULID's limit
	micros := e.Position % 1000
	copy(id[7:], e.nonce[:])
	id[6], id[7] = byte(micros>>2), byte(micros<<6)|id[7]&0x3f
	binary.BigEndian.PutUint16(id[14:], checksum(id))
	return idPrefix + id.String()
}

func checksum(id ulid.ULID) uint16 { return uint16(crc32.ChecksumIEEE(id[:14])) }

// PositionIn returns the position that id holds, if it looks like a generated one.
func PositionIn(id string) (Position, bool) {
	text, ok := strings.CutPrefix(id, idPrefix)
	if !ok {
		return 0, false
	}
	parsed, err := ulid.ParseStrict(text)
	position := Position(parsed.Time())*1000 + Position(parsed[6])<<2 + Position(parsed[7]>>6)
	return position, err == nil && position < LastPosition && binary.BigEndian.Uint16(parsed[14:]) == checksum(parsed)
}

// Timestamp is when the event happened, in RFC 3339.
func (e *Event) Timestamp() string {
	if e.Happened != "" {
		return e.Happened
	}
	return e.Position.Time().Format(timestampLayout)
}

// Place returns where the event stands in the feed.
func (e *Event) Place() Place { return Place{max(e.Position, e.DeliverAt), e.Position} }

// Body returns the bytes that receivers get, and the data within them. It is a
// function of the stored event alone, so every attempt and replay sends the same.
func (e *Event) Body() (envelope, data []byte, err error) {
	e.built.Do(func() {
		// Names and timestamps hold nothing that JSON would escape.
		head := `{"id":"` + e.ID() + `","tenant":"` + e.Tenant + `","type":"` + e.Type + `","timestamp":"` + e.Timestamp() + `","data":`
		if size, err := s2.DecodedLen(e.packed); err != nil || size != e.Size {
			e.buildErr = errCorrupt
			return
		}
		e.envelope = make([]byte, len(head)+e.Size+1)
		_, e.buildErr = s2.Decode(e.envelope[copy(e.envelope, head):], e.packed)
		e.envelope[len(e.envelope)-1] = '}'
	})
	if e.buildErr != nil {
		return nil, nil, e.buildErr
	}
	end := len(e.envelope) - 1
	return e.envelope, e.envelope[end-e.Size : end], nil
}

// header is everything but the data, the tenant and the position. It is the
// event's member in its tenant's sorted set, and unique by its id.
func (e *Event) header() []byte {
	out := make(encoder, 0, 64)
	out.text(e.CallerID)
	out = append(out, e.nonce[:]...)
	out.text(e.Type)
	out.text(e.Happened)
	out.text(e.OrderingKey)
	out.text(e.Trace)
	out.number(int64(e.DeliverAt))
	if e.Erased {
		out.number(0)
	} else {
		out.number(int64(e.Size))
	}
	out.number(int64(len(e.Lanes)))
	for _, lane := range e.Lanes {
		out.number(int64(lane))
	}
	return out
}

func parseHeader(tenant string, position Position, header string) (*Event, error) {
	in := decoder{rest: header}
	e := &Event{Tenant: tenant, Position: position, CallerID: in.text()}
	copy(e.nonce[:], in.take(int64(len(e.nonce))))
	e.Type, e.Happened, e.OrderingKey, e.Trace = in.text(), in.text(), in.text(), in.text()
	e.DeliverAt, e.Size = Position(in.number()), int(in.number())
	e.Erased = e.Size == 0
	for range in.count() {
		e.Lanes = append(e.Lanes, int(in.number()))
	}
	return e, in.err
}

// WithoutData returns the event as it is once erased.
func (e *Event) WithoutData() *Event {
	return &Event{
		Tenant: e.Tenant, Position: e.Position, CallerID: e.CallerID, Type: e.Type, Happened: e.Happened,
		DeliverAt: e.DeliverAt, Lanes: e.Lanes, Erased: true, nonce: e.nonce,
	}
}

// keyDigest stands for the ordering key in Redis's keys and members.
func (e *Event) keyDigest() string {
	if e.OrderingKey == "" {
		return ""
	}
	digest := sha256.Sum256([]byte(e.OrderingKey))
	return base64.RawURLEncoding.EncodeToString(digest[:9])
}

// turn is the time of a scheduled event, or "".
func (e *Event) turn() string {
	if e.DeliverAt == 0 {
		return ""
	}
	return e.Place().Turn.String()
}

// ref is how lanes hold a delivery of the event; lanes.lua reads it.
func (e *Event) ref() string {
	return e.Place().Turn.String() + ":" + e.Position.String() + ":" + strconv.Itoa(e.Size) + ":" + e.keyDigest()
}

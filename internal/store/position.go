package store

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Position is the microsecond in which an event was accepted. It is unique in
// its tenant, rises in the order of acceptance and never changes.
type Position int64

// LastPosition is after every event's.
const LastPosition Position = 1 << 53

// PositionAt returns the first position at or after t.
func PositionAt(t time.Time) Position {
	micros := t.Add(time.Microsecond - 1).UnixMicro()
	return Position(min(max(micros, 0), int64(LastPosition)))
}

// Time returns the position as a time in UTC.
func (p Position) Time() time.Time { return time.UnixMicro(int64(p)).UTC() }

func (p Position) String() string { return strconv.FormatInt(int64(p), 10) }

// UnmarshalText reads the string in which scripts keep a position, because
// their JSON numbers have too few digits.
func (p *Position) UnmarshalText(text []byte) error {
	n, err := strconv.ParseInt(string(text), 10, 64)
	*p = Position(n)
	return err
}

// MarshalText implements encoding.TextMarshaler.
func (p Position) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// Place is where an event stands in its tenant's feed: at its Turn, which is
// its position unless it was scheduled for later.
type Place struct{ Turn, Position Position }

// Compare orders places as the feed does.
func (p Place) Compare(other Place) int {
	return cmp.Or(cmp.Compare(p.Turn, other.Turn), cmp.Compare(p.Position, other.Position))
}

// String has a fixed width, so that strings sort as places do.
func (p Place) String() string { return fmt.Sprintf("%016d%016d", p.Turn, p.Position) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Place) UnmarshalText(text []byte) error {
	if len(text) != 32 {
		return strconv.ErrSyntax
	}
	return cmp.Or(p.Turn.UnmarshalText(text[:16]), p.Position.UnmarshalText(text[16:]))
}

// Millis is a time as scripts keep it: milliseconds since 1970, or 0 for none.
type Millis int64

// Time returns m in UTC, or the zero time for none.
func (m Millis) Time() time.Time {
	if m == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(m)).UTC()
}

// Lane names a subscription's queue. Numbers are not reused within a tenant.
type Lane struct {
	Tenant string
	Number int
}

func (l Lane) String() string { return l.Tenant + "/" + strconv.Itoa(l.Number) }

// ParseLane is the inverse of Lane.String.
func ParseLane(name string) Lane {
	tenant, number, _ := strings.Cut(name, "/")
	return Lane{tenant, int(integer(number))}
}

// DeliveryKey names a delivery within its tenant.
type DeliveryKey struct {
	Position Position
	Lane     int
}

// LastDelivery returns the key that is after every delivery of earlier positions
// and before every one from position on.
func LastDelivery(before Position) DeliveryKey { return DeliveryKey{before - 1, math.MaxInt32} }

// Compare orders deliveries by age, oldest first.
func (k DeliveryKey) Compare(other DeliveryKey) int {
	return cmp.Or(cmp.Compare(k.Position, other.Position), cmp.Compare(k.Lane, other.Lane))
}

// ID returns the delivery's public id.
func (k DeliveryKey) ID() string {
	return "dlv_" + strconv.FormatInt(int64(k.Position), 36) + "_" + strconv.Itoa(k.Lane)
}

// ParseDeliveryID is the inverse of DeliveryKey.ID.
func ParseDeliveryID(id string) (key DeliveryKey, ok bool) {
	digits, lane, _ := strings.Cut(strings.TrimPrefix(id, "dlv_"), "_")
	position, _ := strconv.ParseInt(digits, 36, 64)
	key = DeliveryKey{Position(position), int(integer(lane))}
	return key, key.ID() == id && key.Position > 0 && key.Position < LastPosition && key.Lane > 0 && key.Lane < math.MaxInt32
}

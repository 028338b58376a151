// Package webhook holds the domain's types: tenants, subscriptions, events,
// deliveries and attempts. It does no I/O, so every other package can import it.
package webhook

import (
	"cmp"
	"strconv"
	"time"
)

// Time is a moment in microseconds since 1970. Zero means none.
type Time int64

// Never is later than every real moment.
const Never Time = 1 << 53

// TimeOf returns the first Time at or after t.
func TimeOf(t time.Time) Time {
	micros := t.Add(time.Microsecond - 1).UnixMicro()
	return Time(min(max(micros, 0), int64(Never)))
}

// UTC returns t as a time.Time.
func (t Time) UTC() time.Time { return time.UnixMicro(int64(t)).UTC() }

// Shown returns t to the millisecond, as the API shows it, or nil for none.
func (t Time) Shown() *time.Time {
	if t == 0 {
		return nil
	}
	return new(t.UTC().Truncate(time.Millisecond))
}

// Add returns the moment d after t.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Microseconds()) }

// Day returns the start of t's day in UTC.
func (t Time) Day() Time { return t - t%Time(0).Add(24*time.Hour) }

// Sub returns how much later t is than earlier.
func (t Time) Sub(earlier Time) time.Duration { return t.UTC().Sub(earlier.UTC()) }

func (t Time) String() string { return strconv.FormatInt(int64(t), 10) }

// ParseTime is the inverse of Time.String.
func ParseTime(text string) (t Time, ok bool) {
	micros, err := strconv.ParseInt(text, 10, 64)
	return Time(micros), err == nil && micros > 0
}

// Position is the Time at which an event was accepted. Within a tenant it is
// unique and rises in commit order, so ids and cursors are made of it.
type Position = Time

// Place orders a tenant's events in the feed and within an ordering key: by when
// they first fell due, and then by position.
type Place struct {
	Due      Time
	Position Position
}

// Compare orders places, earliest first.
func (p Place) Compare(other Place) int {
	return cmp.Or(cmp.Compare(p.Due, other.Due), cmp.Compare(p.Position, other.Position))
}

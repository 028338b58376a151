package console

import (
	"html/template"
	"net/http"
	"time"
	_ "time/tzdata" // a container may have no zones of its own

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
)

// The pages' script names the reader's zone: in this header when it asks for a
// page itself, and in a cookie for the pages that the browser asks for.
const zoneHeader = "X-Time-Zone"

func zoneOf(r *http.Request) *time.Location {
	name := r.Header.Get(zoneHeader)
	if cookie, err := r.Cookie("time_zone"); err == nil && name == "" {
		name = cookie.Value
	}
	return zoneNamed(name, time.UTC)
}

func zoneNamed(name string, otherwise *time.Location) *time.Location {
	if zone, err := time.LoadLocation(name); err == nil && name != "" && name != "Local" {
		return zone
	}
	return otherwise
}

func timeFuncs(zone *time.Location) template.FuncMap {
	return template.FuncMap{"exact": func(t time.Time) string { return exactly(t, zone) }}
}

func exactly(t time.Time, zone *time.Location) string {
	return t.In(zone).Format("2 Jan 2006, 15:04:05 MST")
}

// FormZone returns the zone of a form's times. A form carries it, so that a
// link to a filtered list means the same to a reader in another zone.
func (v *visit) FormZone() *time.Location { return zoneNamed(v.Field("zone"), v.Zone) }

const (
	toTheMinute = "2006-01-02T15:04"
	toTheSecond = "2006-01-02T15:04:05"
)

// asTime reads a datetime-local input, or the RFC 3339 time of a link.
func (v *visit) asTime(text string) (input.Time, error) {
	for _, layout := range []string{toTheMinute, toTheSecond, time.RFC3339} {
		if t, err := time.ParseInLocation(layout, text, v.FormZone()); err == nil {
			return input.Time{Time: t.UTC()}, nil
		}
	}
	return input.Time{}, problem.Invalid("%.40q is not a date and a time, such as 2027-01-02T10:00", text)
}

// TimeField returns a field's value for a datetime-local input.
func (v *visit) TimeField(name string) string {
	if t, err := time.Parse(time.RFC3339, v.Field(name)); err == nil {
		return t.In(v.FormZone()).Format(toTheMinute)
	}
	return v.Field(name)
}

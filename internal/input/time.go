package input

import (
	"strings"
	"time"

	"github.com/xhit/go-str2duration/v2"

	"github.com/pombo/pombo/internal/problem"
)

const timeExample = "2027-01-02T10:00:00Z"

// Duration is a time.Duration written as "30s", "2m" or "7d".
type Duration time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := str2duration.ParseDuration(strings.TrimSpace(string(text)))
	if err != nil || parsed < 0 {
		return problem.Invalid("%.40q is not a duration; give a number and a unit, such as 30s, 10m, 1h or 7d", text)
	}
	*d = Duration(parsed)
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// String leaves out trailing zero units: "2m", not "2m0s".
func (d Duration) String() string {
	text := time.Duration(d).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// Time is an RFC 3339 time, held in UTC.
type Time struct{ Time time.Time }

// RFC 3339 allows a space for the T. A space before the offset is a plus sign
// that went unescaped in a URL's query.
func normalTime(text string) string {
	text = strings.ToUpper(strings.TrimSpace(text))
	if len(text) > len(time.DateOnly) && text[len(time.DateOnly)] == ' ' {
		text = strings.Replace(text, " ", "T", 1)
	}
	return strings.Replace(text, " ", "+", 1)
}

// strftime writes an offset as +0100, and PostgreSQL as +01.
var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07"}

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Time) UnmarshalText(text []byte) error {
	for _, layout := range timeLayouts {
		parsed, err := time.Parse(layout, normalTime(string(text)))
		if year := parsed.UTC().Year(); err == nil && 0 <= year && year <= 9999 {
			t.Time = parsed.UTC()
			return nil
		}
	}
	return problem.Invalid("%.60q is not an RFC 3339 time; give a date, a time and a zone, such as %s", text, timeExample)
}

package input

import (
	"strings"
	"time"

	"github.com/xhit/go-str2duration/v2"

	"github.com/pombo/pombo/internal/problem"
)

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

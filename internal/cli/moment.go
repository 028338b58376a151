package cli

import (
	"fmt"
	"time"

	"github.com/pombo/pombo/internal/input"
)

// moment is a flag that takes an RFC 3339 time, or a duration for that long ago.
type moment struct{ at time.Time }

func (m *moment) UnmarshalText(text []byte) error {
	var ago input.Duration
	if ago.UnmarshalText(text) == nil {
		m.at = time.Now().Add(-time.Duration(ago))
		return nil
	}
	var given input.Time
	if given.UnmarshalText(text) != nil {
		return fmt.Errorf("%.60q is not a time; give one with its zone, such as 2027-01-02T10:00:00Z, or how long ago, such as 2h or 7d", text)
	}
	m.at = given.Time
	return nil
}

// period is the flags that narrow a list by when events were accepted.
type period struct {
	Since moment `placeholder:"TIME" help:"Only from this time on: 2027-01-02T10:00:00Z, or 2h for two hours ago."`
	Until moment `placeholder:"TIME" help:"Only before this time."`
}

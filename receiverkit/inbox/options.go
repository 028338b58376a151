package inbox

import (
	"cmp"
	"context"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/pombo/pombo/receiverkit"
)

// jitter spreads the retries of events that failed together.
const jitter = 0.2

// Options adjust Run. The zero value is ready to use, and a negative number counts as zero.
type Options struct {
	// Workers is how many events this process handles at once; 4 when zero.
	Workers int

	// Waits are the pauses before each retry, give or take 20%; 1, 2, 4, 8 and 16 minutes when nil.
	Waits []time.Duration

	// Timeout ends the context of a handler, or of OnFailed; 5 minutes when zero.
	Timeout time.Duration

	// Lease is how long an event waits after its process died; 15 seconds when zero. The attempt
	// that was cut off is made again, and does not count.
	Lease time.Duration

	// Poll is how often an idle worker looks for retries and other processes' events; a second when zero.
	Poll time.Duration

	// Retention is how long Done entries are kept; receiverkit.DefaultRetention when zero. Failed
	// ones stay until they are reprocessed or pruned.
	Retention time.Duration

	// OnFailed is the alarm for an event that is out of attempts. It survives a crash, and is
	// called again every minute until it returns nil.
	OnFailed func(ctx context.Context, entry Entry) error

	// Logger gets a line for each failure; slog.Default() when nil.
	Logger *slog.Logger
}

func (o Options) withDefaults() Options {
	if o.Waits == nil {
		o.Waits = []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute, 8 * time.Minute, 16 * time.Minute}
	}
	if o.OnFailed == nil {
		o.OnFailed = func(context.Context, Entry) error { return nil }
	}
	o.Workers = cmp.Or(max(o.Workers, 0), 4)
	o.Timeout = cmp.Or(max(o.Timeout, 0), 5*time.Minute)
	o.Lease = cmp.Or(max(o.Lease, 0), 15*time.Second)
	o.Poll = cmp.Or(max(o.Poll, 0), time.Second)
	o.Retention = cmp.Or(max(o.Retention, 0), receiverkit.DefaultRetention)
	o.Logger = cmp.Or(o.Logger, slog.Default())
	return o
}

// waitAfter returns the pause that follows so many failed attempts, and false if they were the last.
func (o Options) waitAfter(attempts int) (time.Duration, bool) {
	if attempts > len(o.Waits) {
		return 0, false
	}
	factor := 1 - jitter + 2*jitter*rand.Float64()
	return time.Duration(factor * float64(o.Waits[attempts-1])), true
}

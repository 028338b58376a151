package receiverkit

import (
	"cmp"
	"log/slog"
	"time"
)

const (
	defaultMaxBodyBytes = 2 << 20 // room for pombo's 1 MiB of data and its envelope
	defaultTimeout      = time.Minute
)

// Options adjust a Receiver. The zero value is ready to use, and a negative number counts as zero.
type Options struct {
	// Store remembers ids. When nil, the Receiver has a MemoryStore of its own.
	Store Store

	// HandlerDeduplicates leaves the Store out, for a Handler that returns ErrDuplicate itself,
	// as an inbox's Save and a SQL store's Once do.
	HandlerDeduplicates bool

	// MaxBodyBytes is the size past which a request gets 413. When zero it is 2 MiB, or 25 MiB for GitHub.
	MaxBodyBytes int64

	// Timeout ends the Handler's context; a minute when zero. The sender hanging up does not, so
	// that slow work finishes and the retry finds it done.
	Timeout time.Duration

	// Observe is told of every request, or of each event in a batch, before the request is
	// answered. It is called from many goroutines at once.
	Observe func(Result)

	// Logger gets a line for each request, at debug level if all is well; slog.Default() when nil.
	Logger *slog.Logger
}

func (o Options) withDefaults(v *Verifier) Options {
	if o.Store == nil {
		o.Store = NewMemoryStore(DefaultMemoryCapacity)
	}
	o.MaxBodyBytes = cmp.Or(max(o.MaxBodyBytes, 0), v.maxBodyBytes, defaultMaxBodyBytes)
	o.Timeout = cmp.Or(max(o.Timeout, 0), defaultTimeout)
	o.Logger = cmp.Or(o.Logger, slog.Default())
	return o
}

package receiverkit

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"time"
)

// Receiver is the http.Handler for one sender's webhooks. It calls its Handler for each authentic
// event until one call succeeds, and answers 2xx only after that.
type Receiver struct {
	verifier *Verifier
	handle   Handler
	options  Options
}

// New returns a Receiver that passes the events that verifier accepts to handle.
func New(verifier *Verifier, handle Handler, options Options) *Receiver {
	return &Receiver{verifier: verifier, handle: handle, options: options.withDefaults()}
}

// Source returns the name of the Receiver's sender, as its events have it.
func (r *Receiver) Source() string {
	return r.verifier.source
}

// ServeHTTP verifies, deduplicates, handles and answers a request.
func (r *Receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	result := r.receive(w, req, r.handle)
	r.report(req.Context(), result)
	result.reply(w)
}

func (r *Receiver) receive(w http.ResponseWriter, req *http.Request, handle Handler) Result {
	if req.Method != http.MethodPost {
		return Result{Outcome: NotPost, Err: errors.New("webhooks are sent with POST")}
	}

	body, err := readBody(w, req, r.options.MaxBodyBytes)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return Result{Outcome: TooLarge, Err: err}
	} else if err != nil {
		return Result{Outcome: Interrupted, Err: err}
	}

	event, err := r.verifier.Verify(req.Header, body, time.Now())
	if errors.Is(err, ErrMalformed) {
		return Result{Outcome: Malformed, Err: err}
	} else if err != nil {
		return Result{Outcome: Refused, Err: err}
	}

	return r.process(context.WithoutCancel(req.Context()), event, handle)
}

func readBody(w http.ResponseWriter, req *http.Request, limit int64) ([]byte, error) {
	if req.ContentLength > limit {
		return nil, &http.MaxBytesError{Limit: limit}
	}
	return io.ReadAll(http.MaxBytesReader(w, req.Body, limit))
}

func (r *Receiver) report(ctx context.Context, result Result) {
	r.options.Logger.LogAttrs(ctx, meanings[result.Outcome].level, "webhook received",
		slog.String("outcome", string(result.Outcome)),
		slog.String("source", r.Source()),
		slog.String("tenant", result.Event.Tenant),
		slog.String("id", result.Event.ID),
		slog.Any("error", result.Err))
	if r.options.Observe != nil {
		r.options.Observe(result)
	}
}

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
	return &Receiver{verifier: verifier, handle: handle, options: options.withDefaults(verifier)}
}

// Source returns the name of the Receiver's sender, as its events have it.
func (r *Receiver) Source() string {
	return r.verifier.source
}

// ServeHTTP verifies, deduplicates, handles and answers a request.
func (r *Receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.receive(w, req, r.handle).reply(w)
}

// receive handles a request's events in order, and returns the result that answers it.
func (r *Receiver) receive(w http.ResponseWriter, req *http.Request, handle Handler) Result {
	events, answer := r.read(w, req)
	if events == nil {
		r.report(req.Context(), answer)
	}
	for _, event := range events {
		result := r.process(context.WithoutCancel(req.Context()), event, handle)
		r.report(req.Context(), result)
		// Later events wait for the retry, since they may depend on this one.
		if result.Outcome.Status() >= http.StatusInternalServerError {
			return result
		}
		// A malformed event stops no other, but the sender must hear of it.
		if answer.Outcome != Malformed {
			answer = result
		}
	}
	return answer
}

// read returns a request's events, or else the result that turns it away.
func (r *Receiver) read(w http.ResponseWriter, req *http.Request) ([]Event, Result) {
	if req.Method != http.MethodPost {
		return nil, Result{Outcome: NotPost, Err: errors.New("webhooks are sent with POST")}
	}

	body, err := readBody(w, req, r.options.MaxBodyBytes)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, Result{Outcome: TooLarge, Err: err}
	} else if err != nil {
		return nil, Result{Outcome: Interrupted, Err: err}
	}

	events, err := r.verifier.VerifyAll(req.Header, body, time.Now())
	if errors.Is(err, ErrMalformed) {
		return nil, Result{Outcome: Malformed, Err: err}
	} else if err != nil {
		return nil, Result{Outcome: Refused, Err: err}
	}
	return events, Result{}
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

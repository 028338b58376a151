package receiverkit

import (
	"errors"
	"log/slog"
	"net/http"
)

// Outcome is what became of a request.
type Outcome string

// The outcomes, with the status that answers each. Senders retry 408, 500 and 503.
const (
	Handled     Outcome = "handled"     // 200
	Duplicate   Outcome = "duplicate"   // 200: the work was finished before
	Malformed   Outcome = "malformed"   // 400: authentic, but of no use
	Refused     Outcome = "refused"     // 401: the signature is missing, wrong or stale
	NotPost     Outcome = "not_post"    // 405
	Interrupted Outcome = "interrupted" // 408: the body did not arrive whole
	TooLarge    Outcome = "too_large"   // 413
	Failed      Outcome = "failed"      // 500: the Handler returned an error or panicked
	InProgress  Outcome = "in_progress" // 503: another copy is being handled, and may yet fail
	Unavailable Outcome = "unavailable" // 503: the Store is down
)

var meanings = map[Outcome]struct {
	status int
	level  slog.Level
}{
	Handled:     {http.StatusOK, slog.LevelDebug},
	Duplicate:   {http.StatusOK, slog.LevelDebug},
	Malformed:   {http.StatusBadRequest, slog.LevelWarn},
	Refused:     {http.StatusUnauthorized, slog.LevelWarn},
	NotPost:     {http.StatusMethodNotAllowed, slog.LevelDebug},
	Interrupted: {http.StatusRequestTimeout, slog.LevelWarn},
	TooLarge:    {http.StatusRequestEntityTooLarge, slog.LevelWarn},
	Failed:      {http.StatusInternalServerError, slog.LevelError},
	InProgress:  {http.StatusServiceUnavailable, slog.LevelDebug},
	Unavailable: {http.StatusServiceUnavailable, slog.LevelError},
}

// Status returns the HTTP status that answers the outcome.
func (o Outcome) Status() int {
	return meanings[o].status
}

// Result is the report on one request.
type Result struct {
	Outcome  Outcome
	Event    Event // zero unless the request was authentic and held an event
	Err      error // the cause; nil for Handled
	FromFeed bool  // a reconciler brought it, not a request
}

// resultOf classifies the error of a Store or a Handler.
func resultOf(event Event, err error) Result {
	result := Result{Outcome: Failed, Event: event, Err: err}
	switch {
	case err == nil:
		result.Outcome = Handled
	case errors.Is(err, ErrDuplicate):
		result.Outcome = Duplicate
	case errors.Is(err, ErrInProgress):
		result.Outcome = InProgress
	case errors.Is(err, ErrUnavailable):
		result.Outcome = Unavailable
	case errors.Is(err, ErrMalformed):
		result.Outcome = Malformed
	}
	return result
}

// reply has no Retry-After, which would make pombo hold the whole subscription for one event.
func (r Result) reply(w http.ResponseWriter) {
	text := string(r.Outcome)
	// Any other cause may be the Handler's, and is no business of the sender.
	if r.Event.ID == "" && r.Err != nil {
		text += ": " + r.Err.Error()
	}
	if r.Outcome == NotPost {
		w.Header().Set("Allow", http.MethodPost)
	}
	http.Error(w, text, r.Outcome.Status())
}

package client

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"
)

// The refusals that callers tell apart, for [errors.Is].
var (
	ErrUnauthorized  = errors.New("the key or token is not valid")       // 401
	ErrForbidden     = errors.New("the key or token may not do this")    // 403
	ErrNotFound      = errors.New("not found")                           // 404
	ErrConflict      = errors.New("in conflict with what is stored")     // 409
	ErrCursorExpired = errors.New("the feed's cursor has expired")       // 410
	ErrChanged       = errors.New("changed since it was read")           // 412
	ErrTooLarge      = errors.New("too large")                           // 413
	ErrInvalid       = errors.New("invalid request")                     // 400, 422, or caught before sending
	ErrRateLimited   = errors.New("past a rate limit or a quota")        // 429
	ErrUnavailable   = errors.New("the service's store is down or full") // 503
)

// ErrInDoubt is wrapped in the error of a change that may have been made all the same, as after
// a timeout. Publish such an event again with the same id. Without it, nothing was changed.
var ErrInDoubt = errors.New("the outcome is unknown")

var errorOfStatus = map[int]error{
	http.StatusBadRequest:            ErrInvalid,
	http.StatusUnauthorized:          ErrUnauthorized,
	http.StatusForbidden:             ErrForbidden,
	http.StatusNotFound:              ErrNotFound,
	http.StatusConflict:              ErrConflict,
	http.StatusGone:                  ErrCursorExpired,
	http.StatusPreconditionFailed:    ErrChanged,
	http.StatusRequestEntityTooLarge: ErrTooLarge,
	http.StatusUnprocessableEntity:   ErrInvalid,
	http.StatusTooManyRequests:       ErrRateLimited,
	http.StatusServiceUnavailable:    ErrUnavailable,
}

// Error is an answer other than 2xx.
type Error struct {
	Status     int
	Detail     string        // names the field and the remedy
	RetryAfter time.Duration // how long the service asked to be left alone, if it did

	all *[]string // a pointer, so that Error is comparable
}

func (e *Error) Error() string { return fmt.Sprintf("%s (HTTP %d)", e.Detail, e.Status) }

// Details returns the detail of each bad event of a batch, or else Detail alone.
func (e *Error) Details() []string {
	if e.all == nil {
		return []string{e.Detail}
	}
	return *e.all
}

// Unwrap returns the Err value of the status, if it has one.
func (e *Error) Unwrap() error { return errorOfStatus[e.Status] }

const problemBytes = 1 << 20 // room to name every event of a batch

func errorOf(resp *http.Response) *Error {
	var problem struct {
		Detail string    `json:"detail"`
		Errors *[]string `json:"errors"`
	}
	document, _ := io.ReadAll(io.LimitReader(resp.Body, problemBytes))
	_ = json.Unmarshal(document, &problem) // a proxy's page has no detail
	if location := resp.Header.Get("Location"); resp.StatusCode/100 == 3 {
		problem.Detail = fmt.Sprintf("redirected to %.200q; give pombo's final URL", location)
	}
	return &Error{
		Status:     resp.StatusCode,
		Detail:     cmp.Or(problem.Detail, http.StatusText(resp.StatusCode)),
		RetryAfter: retryAfter(resp.Header.Get("Retry-After")),
		all:        problem.Errors,
	}
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return max(time.Until(date), 0)
	}
	return 0
}

// networkError is a request that got no whole answer.
type networkError struct{ error }

func (e networkError) Error() string { return "no answer from pombo: " + e.error.Error() }

func (e networkError) Unwrap() error { return e.error }

// Temporary reports whether the same call may succeed later: after a network failure, a 408,
// a 429 or a 5xx.
func Temporary(err error) bool {
	if answer, ok := errors.AsType[*Error](err); ok {
		return answer.Status >= http.StatusInternalServerError ||
			answer.Status == http.StatusTooManyRequests || answer.Status == http.StatusRequestTimeout
	}
	return errors.As(err, &networkError{})
}

// mayHaveActed reports whether the service can have carried out a request that failed with err.
func mayHaveActed(err error) bool {
	if answer, ok := errors.AsType[*Error](err); ok {
		return answer.Status >= http.StatusInternalServerError
	}
	operation, ok := errors.AsType[*net.OpError](err)
	return !ok || operation.Op != "dial"
}

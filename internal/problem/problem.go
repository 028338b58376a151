// Package problem holds the errors that a caller can act on. Each carries the
// HTTP status that it maps to and a sentence that names the cause and remedy.
package problem

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// Problem is an error whose Detail is safe to show to the caller.
type Problem struct {
	Status     int
	Detail     string
	RetryAfter time.Duration
	All        []string // each cause, where there are several
	Cause      error    // for the log only
}

func (p *Problem) Error() string {
	if p.Cause != nil {
		return p.Detail + ": " + p.Cause.Error()
	}
	return p.Detail
}

func (p *Problem) Unwrap() error { return p.Cause }

// New returns a Problem with a formatted detail.
func New(status int, format string, args ...any) *Problem {
	return &Problem{Status: status, Detail: fmt.Sprintf(format, args...)}
}

// Invalid reports a bad value.
func Invalid(format string, args ...any) error {
	return New(http.StatusUnprocessableEntity, format, args...)
}

// NotFound reports that something does not exist.
func NotFound(format string, args ...any) error { return New(http.StatusNotFound, format, args...) }

// Conflict reports a request that does not fit the current state.
func Conflict(format string, args ...any) error { return New(http.StatusConflict, format, args...) }

// TooLarge reports input past a size limit.
func TooLarge(format string, args ...any) error {
	return New(http.StatusRequestEntityTooLarge, format, args...)
}

// Forbidden reports a caller who may not do this.
func Forbidden(format string, args ...any) error { return New(http.StatusForbidden, format, args...) }

// Later reports a request that may succeed when it is repeated after wait.
func Later(status int, wait time.Duration, format string, args ...any) error {
	p := New(status, format, args...)
	p.RetryAfter = wait
	return p
}

// Unavailable reports that the named store failed, so that an outage never
// looks like absence. It returns nil for a nil cause.
func Unavailable(store string, cause error) error {
	if cause == nil {
		return nil
	}
	return &Problem{
		Status:     http.StatusServiceUnavailable,
		Detail:     store + " is unavailable; try again shortly, and give a repeated event the same id",
		RetryAfter: time.Second,
		Cause:      cause,
	}
}

// From returns the Problem in err, or a 500 that reveals nothing.
func From(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	return &Problem{Status: http.StatusInternalServerError, Detail: "pombo failed; its log has the cause", Cause: err}
}

// Is reports whether err is a Problem with the given status.
func Is(err error, status int) bool { return err != nil && From(err).Status == status }

// Join returns one Problem for several, with the status of the first. It returns nil for none.
func Join(errs []error) error {
	const inDetail = 5
	if len(errs) <= 1 {
		return cmp.Or(errs...)
	}
	joined := *From(errs[0])
	for _, err := range errs {
		joined.All = append(joined.All, From(err).Detail)
	}
	if joined.Detail = strings.Join(joined.All[:min(len(errs), inDetail)], ". Also "); len(errs) > inDetail {
		joined.Detail += fmt.Sprintf(". And %d more, which errors lists", len(errs)-inDetail)
	}
	return &joined
}

// Within prefixes a Problem's detail with the place where it was found.
func Within(place string, err error) error {
	if err == nil {
		return nil
	}
	p := *From(err)
	p.Detail = place + p.Detail
	return &p
}

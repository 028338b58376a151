package api

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json/v2"
	"errors"
	"net/http"
	"os"
	"strconv"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
)

const smallBody = 128 << 10

// decode reads a body that the call must have.
func (c *call) decode(target any, limit int, options ...json.Options) (err error) {
	if c.body, err = c.read(limit); err != nil {
		return err
	}
	return c.decodeBody(target, options...)
}

func (c *call) decodeBody(target any, options ...json.Options) error {
	if len(c.body) == 0 {
		return problem.New(http.StatusBadRequest, "the body is empty; send a JSON object")
	}
	err := input.Decode(c.body, target, options...)
	if err == nil {
		c.body = nil // target has its own copy, and a large body is worth freeing early
	}
	return err
}

// decodeOptional reads a small body, if the call has one.
func (c *call) decodeOptional(target any) error {
	body, err := c.read(smallBody)
	if err != nil {
		return err
	}
	return input.Decode(body, target)
}

// decodeNothing refuses a body with fields, since the caller would assume that they had an effect.
func (c *call) decodeNothing() error { return c.decodeOptional(&struct{}{}) }

func (c *call) read(limit int) ([]byte, error) {
	if c.ContentLength > int64(limit) {
		return nil, errTooLarge(limit)
	}
	body := bytes.NewBuffer(make([]byte, 0, max(c.ContentLength, 0)+bytes.MinRead))
	_, err := body.ReadFrom(http.MaxBytesReader(c.w, c.Body, int64(limit)))
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case err == nil:
		return body.Bytes(), nil
	case tooLarge:
		return nil, errTooLarge(limit)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, problem.New(http.StatusRequestTimeout, "the body came too slowly; send it again")
	default:
		return nil, problem.New(http.StatusBadRequest, "the body was cut short; send it again")
	}
}

func errTooLarge(limit int) error {
	return problem.TooLarge("the body is too large: this call takes %d bytes at most; send less data at a time", limit)
}

// parameter leaves target as it is if the query lacks the name.
func (c *call) parameter(name string, target encoding.TextUnmarshaler) error {
	if value := c.query.Get(name); value != "" {
		return problem.Within(name+": ", target.UnmarshalText([]byte(value)))
	}
	return nil
}

// paging passes on a limit that is not a positive number as a value that every list
// refuses, so that the error comes from the list, which knows its own range.
func (c *call) paging() input.Paging {
	paging := input.Paging{Cursor: c.query.Get("cursor")}
	if text := c.query.Get("limit"); text != "" {
		limit, _ := strconv.Atoi(text)
		paging.Limit = cmp.Or(limit, -1)
	}
	return paging
}

func (c *call) period() (history.Period, error) {
	var since, until input.Time
	err := cmp.Or(c.parameter("since", &since), c.parameter("until", &until))
	return history.Period{Since: since.Time, Until: until.Time}, err
}

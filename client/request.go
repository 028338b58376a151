package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	firstBackoff      = 250 * time.Millisecond
	longestBackoff    = 8 * time.Second
	longestRetryAfter = time.Minute // a longer wait is the caller's to decide on
)

// path is a request's path, or the reason why it could not be built.
type path struct {
	text string
	err  error
}

// join appends segments. It refuses one that would turn the path into that of another call.
func (p path) join(segments ...string) path {
	for _, segment := range segments {
		if segment == "" || strings.Contains(segment, "/") {
			return path{err: fmt.Errorf("%w: %.60q is not an id", ErrInvalid, segment)}
		}
		if strings.Trim(segment, ".") == "" { // or a proxy would resolve it
			p.text += "/" + strings.Repeat("%2E", len(segment))
		} else {
			p.text += "/" + url.PathEscape(segment)
		}
	}
	return p
}

var v1 = path{text: "/v1"}

type request struct {
	method     string
	path       path
	query      query
	body       []byte
	repeatable bool // sending it twice does no more than sending it once
	ifMatch    ETag
	etag       *ETag // receives that of the answer
}

func get(p path, q query) request {
	return request{method: http.MethodGet, path: p, query: q, repeatable: true}
}

// change returns a request with body as JSON, or with no body for nil.
func change(method string, p path, body any) request {
	r := request{method: method, path: p}
	if body != nil && p.err == nil {
		var err error
		if r.body, err = json.Marshal(body); err != nil {
			r.path.err = fmt.Errorf("%w: %w", ErrInvalid, err)
		}
	}
	return r
}

func (r request) safeToRepeat() request {
	r.repeatable = true
	return r
}

// ETag is the version of something that was read. A change that names it fails with
// [ErrChanged] if there has been another since.
type ETag string

// onlyIf makes a change conditional. Such a change is not repeated: if the first try had
// succeeded, a second would fail as though someone else had made a change.
func (r request) onlyIf(etag ETag) request {
	if r.ifMatch, r.repeatable = etag, false; etag == "" {
		r.path.err = fmt.Errorf("%w: the ETag is empty", ErrInvalid)
	}
	return r
}

// callWithETag is call for an answer that has an ETag.
func callWithETag[T any](ctx context.Context, c *Client, r request) (T, ETag, error) {
	r.etag = new(ETag)
	result, err := call[T](ctx, c, r)
	return result, *r.etag, err
}

// call sends a request and decodes its answer.
func call[T any](ctx context.Context, c *Client, r request) (result T, err error) {
	answer, err := c.send(ctx, r)
	if err != nil {
		return result, err
	}
	if err := json.Unmarshal(answer, &result); err != nil {
		return result, fmt.Errorf("%w: %w", errNotPombo, err)
	}
	return result, nil
}

var errNotPombo = errors.New("the answer is not pombo's; check the URL")

func (c *Client) delete(ctx context.Context, p path) error {
	_, err := c.send(ctx, change(http.MethodDelete, p, nil))
	return err
}

// send tries a request until it succeeds, or until another try would be useless or unsafe.
func (c *Client) send(ctx context.Context, r request) ([]byte, error) {
	if err := cmp.Or(r.path.err, ctx.Err()); err != nil {
		return nil, err
	}
	inDoubt := false
	for failures := 0; ; failures++ {
		answer, err := c.try(ctx, r)
		if err == nil {
			return answer, nil
		}
		inDoubt = inDoubt || r.method != http.MethodGet && mayHaveActed(err)
		wait := backoff(failures, err)
		if Temporary(err) && (r.repeatable || !inDoubt) && failures < c.retries && worthWaiting(ctx, wait) {
			if sleep(ctx, wait) {
				continue
			}
			err = fmt.Errorf("%w, after: %w", ctx.Err(), err)
		}
		if inDoubt {
			err = fmt.Errorf("%w: %w", ErrInDoubt, err)
		}
		return nil, err
	}
}

func (c *Client) try(ctx context.Context, r request) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, r.method, c.base+r.path.text+r.query.String(), bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", c.authorization)
	if r.body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if r.ifMatch != "" {
		req.Header.Set("If-Match", string(r.ifMatch))
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, networkError{err}
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return nil, errorOf(resp)
	}
	if r.etag != nil {
		*r.etag = ETag(resp.Header.Get("ETag"))
	}
	answer, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, networkError{fmt.Errorf("read the answer: %w", err)}
	}
	return answer, nil
}

// backoff doubles with each earlier failure, and is never less than the service asked for.
// The jitter keeps clients that failed together from coming back together.
func backoff(failures int, err error) time.Duration {
	wait := min(firstBackoff<<min(failures, 8), longestBackoff)
	jitter := rand.N(wait / 4)
	if answer, ok := errors.AsType[*Error](err); ok {
		wait = max(wait, answer.RetryAfter)
	}
	return wait + jitter
}

func worthWaiting(ctx context.Context, wait time.Duration) bool {
	deadline, hasDeadline := ctx.Deadline()
	return ctx.Err() == nil && wait < longestRetryAfter+longestBackoff && (!hasDeadline || wait < time.Until(deadline))
}

// sleep reports whether the whole wait passed before ctx ended.
func sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}

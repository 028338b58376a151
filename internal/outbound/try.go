package outbound

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

const (
	keptBytes      = 4 << 10
	drainedBytes   = 64 << 10 // reading this much costs less than a new connection
	bodyPatience   = time.Second
	uploadPatience = 5 * time.Second
)

// A try is one round trip, and what was seen of it. The goroutines that dial and read set the flags.
type try struct {
	pool     *pool
	request  *Request
	dialect  dialect
	fresh    bool // its connection serves no other request
	deadline time.Time
	holder   holder
	dialing  *dialing // nil until it may need a new connection

	awaitsProxy atomic.Bool // its dial has not heard from the egress proxy yet
	connected   atomic.Bool
	http2       atomic.Bool
	reused      atomic.Bool
	closedFirst atomic.Bool // the connection was closed before the request had reached the server
	wrote       atomic.Bool // at least a part of the request
	answered    atomic.Bool
	uploaded    chan struct{} // closed once writing has ended, well or not

	err     error
	reply   Reply
	closing bool // the response ends its connection
}

func (p *pool) try(ctx context.Context, request *Request, d dialect, fresh bool) *try {
	t := &try{pool: p, request: request, dialect: d, fresh: fresh, uploaded: make(chan struct{})}
	t.deadline, _ = ctx.Deadline()
	if d == usual {
		t.err = t.overHTTP2(ctx)
	} else {
		t.err = t.overHTTP1(ctx)
	}
	p.sender.sockets.finish(&t.holder)

	switch {
	case t.err != nil:
		t.reply = t.failure(t.err, request.Timeout)
	case t.reply.Status == http.StatusProxyAuthRequired && p.forwardsByProxy():
		t.reply = failure(errProxyAuth, request.Timeout)
	}
	return t
}

// use notes the connection that the try has been given.
func (t *try) use(s *socket, reused bool) {
	t.connected.Store(true)
	t.reused.Store(reused)
	if !t.pool.sender.sockets.use(&t.holder, s.claim) {
		t.closedFirst.Store(true)
	}
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

func (t *try) newPost() *http.Request {
	target, body := t.request.URL, t.request.Body
	if target.RawPath != "" && !strings.HasPrefix(target.RawPath, "//") && !t.pool.forwardsByProxy() {
		target = new(*target)
		target.Opaque = target.RawPath // net/url would escape the path its own way
	}
	return &http.Request{
		Method: http.MethodPost, URL: target, Header: t.request.Header, Close: t.fresh,
		Host: strings.TrimSuffix(target.Host, ":"+defaultPorts[target.Scheme]), // Some servers match it as text.
		Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
	}
}

// awaitUpload lets the rest of the body reach a server that answers first and reads afterwards.
// Cut off, an event that never arrived could count as delivered.
func (t *try) awaitUpload(patience time.Duration) (ended bool) {
	select {
	case <-t.uploaded:
		return true // without a timer, as nearly always
	default:
	}
	select {
	case <-t.uploaded:
		return true
	case <-time.After(min(patience, time.Until(t.deadline)/2)):
		return false
	}
}

// read makes the reply of a response, and reports whether it got to the end of the body.
// Closing source must make a read of the body fail.
func (t *try) read(h head, body io.Reader, source io.Closer) (whole bool) {
	t.reply, t.closing = Reply{Status: h.status, RetryAfter: h.retryAfter}, h.closing
	if h.status/100 == 3 {
		t.reply.Location = fmt.Sprintf("%.2048s", strings.ToValidUTF8(h.location, "\uFFFD"))
	}
	if h.length == 0 {
		return true
	}
	var keep int64
	switch {
	case t.request.forToken:
		keep = tokenReplyBytes
	case t.request.KeepBody || h.status/100 != 2:
		keep = keptBytes
	}
	if !t.request.forToken { // The status has decided already, so a slow body is not waited for.
		timer := time.AfterFunc(bodyPatience, func() { source.Close() })
		defer func() { whole = timer.Stop() && whole }()
	}
	if keep > 0 {
		kept, err := io.ReadAll(io.LimitReader(body, keep))
		if t.reply.Body = string(kept); err != nil || t.request.forToken && len(kept) == tokenReplyBytes {
			return false
		}
	}
	_, err := io.CopyN(io.Discard, body, drainedBytes)
	return errors.Is(err, io.EOF)
}

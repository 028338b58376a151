package outbound

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	keptBytes      = 4 << 10
	drainedBytes   = 64 << 10 // reading this much costs less than a new connection
	bodyPatience   = time.Second
	uploadPatience = 5 * time.Second
)

// A try is one round trip, and what was seen of it. net/http's goroutines set the flags.
type try struct {
	pool     *pool
	dialect  dialect
	deadline time.Time
	holder   holder
	trace    httptrace.ClientTrace

	awaitsProxy atomic.Bool // its dial has not heard from the egress proxy yet
	connected   atomic.Bool
	http2       atomic.Bool
	reused      atomic.Bool
	closedFirst atomic.Bool // the connection was closed before the request had reached the server
	wrote       atomic.Bool // at least a part of the request
	answered    atomic.Bool
	uploaded    chan struct{}
	uploadOnce  sync.Once

	err     error
	reply   Reply
	closing bool // the response ends its connection
}

// tryKey carries a try to the dial that net/http starts for it.
type tryKey struct{}

func (p *pool) try(ctx context.Context, request *Request, d dialect, fresh bool) *try {
	t := &try{pool: p, dialect: d, uploaded: make(chan struct{})}
	t.deadline, _ = ctx.Deadline()
	t.trace = httptrace.ClientTrace{GotConn: t.gotConn, WroteRequest: t.wroteRequest}
	if p.key.scheme == "https" && d == usual { // An http1Conn sets these flags itself.
		t.trace.WroteHeaders = func() { t.wrote.CompareAndSwap(false, t.http2.Load()) }
		t.trace.GotFirstResponseByte = func() { t.answered.Store(true) }
	}
	defer p.sender.sockets.finish(&t.holder)

	transport := p.transport.Load().Transport
	if fresh {
		transport = p.newTransport(d)
		transport.DisableKeepAlives = true
		defer transport.CloseIdleConnections()
	}
	response, err := transport.RoundTrip(p.newPost(httptrace.WithClientTrace(context.WithValue(ctx, tryKey{}, t), &t.trace), request))
	if err != nil {
		t.err, t.reply = err, t.failure(err, request.Timeout)
		return t
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusProxyAuthRequired && p.forwardsByProxy() {
		t.reply = failure(errProxyAuth, request.Timeout)
		return t
	}
	if t.http2.Load() && response.StatusCode/100 == 2 {
		t.awaitUpload()
	}
	t.reply, t.closing = t.read(response, request), response.Close
	return t
}

var defaultPorts = map[string]string{"http": ":80", "https": ":443"}

func (p *pool) newPost(ctx context.Context, request *Request) *http.Request {
	target := request.URL
	if target.RawPath != "" && !strings.HasPrefix(target.RawPath, "//") && !p.forwardsByProxy() {
		target = new(*target)
		target.Opaque = target.RawPath // net/url would escape the path its own way
	}
	post := http.Request{
		Method: http.MethodPost, URL: target, Header: request.Header,
		Host: strings.TrimSuffix(target.Host, defaultPorts[target.Scheme]), // Some servers match it as text.
		Body: io.NopCloser(bytes.NewReader(request.Body)), ContentLength: int64(len(request.Body)),
	}
	return post.WithContext(ctx)
}

func (t *try) gotConn(info httptrace.GotConnInfo) {
	var s *socket
	switch conn := info.Conn.(type) {
	case *http1Conn:
		s = conn.socket
		conn.begin(t)
	case *tls.Conn:
		s = socketUnder(conn)
		t.http2.Store(true)
	}
	t.connected.Store(true)
	t.reused.Store(info.Reused)
	t.closedFirst.Store(!t.pool.sender.sockets.use(&t.holder, s.claim) && (info.Reused || t.http2.Load()))
}

func socketUnder(conn net.Conn) *socket {
	for {
		secure, ok := conn.(*tls.Conn)
		if !ok {
			return conn.(*socket)
		}
		conn = secure.NetConn()
	}
}

func (t *try) wroteRequest(httptrace.WroteRequestInfo) { t.uploadOnce.Do(func() { close(t.uploaded) }) }

// awaitUpload lets the rest of the body reach a server that answers 2xx first and reads afterwards.
// net/http would cut it off, and an event that never arrived would count as delivered.
func (t *try) awaitUpload() {
	select {
	case <-t.uploaded:
		return // without a timer, as nearly always
	default:
	}
	select {
	case <-t.uploaded:
	case <-time.After(min(uploadPatience, time.Until(t.deadline)/2)):
	}
}

func (t *try) read(response *http.Response, request *Request) Reply {
	reply := Reply{Status: response.StatusCode, RetryAfter: response.Header.Get("Retry-After")}
	if reply.Status/100 == 3 {
		reply.Location = fmt.Sprintf("%.2048s", strings.ToValidUTF8(response.Header.Get("Location"), "\uFFFD"))
	}
	if response.ContentLength == 0 || reply.Status == http.StatusSwitchingProtocols {
		return reply
	}
	if request.forToken {
		kept, _ := io.ReadAll(io.LimitReader(response.Body, tokenReplyBytes))
		reply.Body = string(kept)
		return reply
	}
	// The status has decided already, so a slow body is not waited for.
	defer time.AfterFunc(bodyPatience, func() { response.Body.Close() }).Stop()
	if request.KeepBody || reply.Status/100 != 2 {
		kept, _ := io.ReadAll(io.LimitReader(response.Body, keptBytes))
		reply.Body = string(kept)
	}
	_, _ = io.CopyN(io.Discard, response.Body, drainedBytes)
	return reply
}

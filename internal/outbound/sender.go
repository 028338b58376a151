// Package outbound makes one guarded, bounded POST.
package outbound

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// LongestTimeout is the most that an attempt may be given.
const LongestTimeout = 60 * time.Second

const (
	keptBytes    = 4 << 10
	drainedBytes = 64 << 10 // reading this much costs less than a new connection
	bodyPatience = time.Second
)

// Config is the operator's settings for outgoing requests.
type Config struct {
	Guard    Guard
	Proxy    *url.URL
	Roots    *x509.CertPool // the system's when nil
	Resolver *net.Resolver  // the system's when nil
}

// Sender is safe for concurrent use.
type Sender struct {
	config Config
	routes sync.Map // route to transports
}

// NewSender returns a Sender.
func NewSender(config Config) *Sender { return &Sender{config: config} }

// Close drops idle connections.
func (s *Sender) Close() {
	for _, made := range s.routes.Range {
		made.(transports).pooled.CloseIdleConnections()
	}
}

// Request is one POST.
type Request struct {
	Tenant   string
	Owner    string // identifies the subscription, whose OAuth2 token no other may use
	URL      *url.URL
	Header   http.Header // keys are sent as they stand; Post does not change it
	TLS      TLS
	Auth     *Auth
	Body     []byte
	Timeout  time.Duration
	KeepBody bool // of a 2xx too
}

// Fault is why a request got no response.
type Fault int

// The faults.
const (
	NoFault     Fault = iota
	Unreachable       // DNS, connection or TLS
	TimedOut
	Refused // by the guard
	Ours    // the egress proxy is down, or no sockets are left
	NoToken // the OAuth2 token endpoint failed, so the request was not sent
)

// Reply is what came of a Request.
type Reply struct {
	Status     int
	Location   string
	RetryAfter string
	Body       string

	Fault Fault
	Error string // never holds the URL's path or query, where people put tokens

	Started  time.Time
	Duration time.Duration
	// Earlier holds the requests of this Post that the endpoint may have read before this one was
	// sent, oldest first. They belong on record, whatever this reply's Fault, but decide nothing.
	Earlier []Reply
}

// Post sends the request and follows no redirect.
func (s *Sender) Post(ctx context.Context, request Request) (reply Reply) {
	started := time.Now()
	defer func() { reply.Started, reply.Duration = started, time.Since(started) }()
	deadline := started.Add(request.Timeout)
	ctx, cancel := context.WithDeadline(context.WithValue(ctx, deadlineKey{}, deadline), deadline)
	defer cancel()

	response, err := s.exchange(ctx, request)
	if err != nil {
		return failure(err, request.Timeout)
	}
	defer response.Body.Close()
	reply = Reply{Status: response.StatusCode, RetryAfter: response.Header.Get("Retry-After")}
	if reply.Status/100 == 3 {
		reply.Location = fmt.Sprintf("%.2048s", strings.ToValidUTF8(response.Header.Get("Location"), "\uFFFD"))
	}
	if response.ContentLength != 0 {
		defer time.AfterFunc(bodyPatience, cancel).Stop() // the status has decided already
		if request.KeepBody || reply.Status/100 != 2 {
			kept, _ := io.ReadAll(io.LimitReader(response.Body, keptBytes))
			reply.Body = string(kept)
		}
		_, _ = io.CopyN(io.Discard, response.Body, drainedBytes)
	}
	return reply
}

func (s *Sender) exchange(ctx context.Context, request Request) (*http.Response, error) {
	if s.config.Proxy != nil {
		if err := s.checkBeforeProxy(ctx, request.Tenant, request.URL); err != nil {
			return nil, err
		}
	}
	var reused, answered atomic.Bool
	trace := &httptrace.ClientTrace{
		GotConn:              func(info httptrace.GotConnInfo) { reused.Store(info.Reused) },
		GotFirstResponseByte: func() { answered.Store(true) },
	}
	route := s.transportsFor(request.Tenant, request.URL.Scheme)
	response, err := route.pooled.RoundTrip(s.newPost(httptrace.WithClientTrace(ctx, trace), request))
	if err != nil && reused.Load() && !answered.Load() && ctx.Err() == nil {
		// The receiver had closed the idle connection, which is no failure of its own.
		response, err = route.fresh.RoundTrip(s.newPost(ctx, request))
	}
	if err == nil && s.config.Proxy != nil && response.StatusCode == http.StatusProxyAuthRequired && request.URL.Scheme == "http" {
		response.Body.Close()
		return nil, errProxyAuth
	}
	return response, err
}

func (s *Sender) newPost(ctx context.Context, request Request) *http.Request {
	target := request.URL
	if target.RawPath != "" && !strings.HasPrefix(target.RawPath, "//") && (s.config.Proxy == nil || target.Scheme == "https") {
		target = new(*target)
		target.Opaque = target.RawPath // net/url would escape the path its own way
	}
	post := http.Request{
		Method: http.MethodPost, URL: target, Header: request.Header,
		Body: io.NopCloser(bytes.NewReader(request.Body)), ContentLength: int64(len(request.Body)),
	}
	return post.WithContext(ctx)
}

func failure(err error, timeout time.Duration) Reply {
	operation, _ := errors.AsType[*net.OpError](err)
	lookup, _ := errors.AsType[*net.DNSError](err)
	netErr, _ := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, ErrRefused):
		if operation != nil {
			err = operation.Err // without the address that a name resolved to
		}
		return Reply{Fault: Refused, Error: err.Error()}
	case errors.Is(err, errProxyAuth), operation != nil && operation.Op == "proxyconnect",
		errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE), errors.Is(err, syscall.ENOBUFS),
		errors.Is(err, syscall.EADDRNOTAVAIL) && operation != nil && isIPv4(operation.Addr):
		return Reply{Fault: Ours, Error: err.Error()}
	case lookup != nil:
		return Reply{Fault: Unreachable, Error: "lookup " + lookup.Name + ": " + lookup.Err}
	case netErr != nil && netErr.Timeout():
		return Reply{Fault: TimedOut, Error: "timeout: no response within " + timeout.String()}
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return Reply{Fault: Unreachable, Error: "the connection was closed before a response"}
	}
	cause, _, _ := strings.Cut(err.Error(), ` "`) // it quotes what came back, which may be an echo of the request
	return Reply{Fault: Unreachable, Error: fmt.Sprintf("%.300s", strings.ToValidUTF8(cause, "\uFFFD"))}
}

// A host without IPv6 gives the same error for such an address as one that is out of ports.
func isIPv4(address net.Addr) bool {
	tcp, ok := address.(*net.TCPAddr)
	return ok && tcp.IP.To4() != nil
}

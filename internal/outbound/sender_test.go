package outbound

import (
	"context"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

func parse(t *testing.T, text string) *url.URL {
	parsed, err := url.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func post(t *testing.T, config Config, target string) Reply {
	config.Resolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("this test has no name server")
	}}
	sender := NewSender(config)
	defer sender.Close()
	return sender.Post(t.Context(), Request{Tenant: "acme", URL: parse(t, target), Header: http.Header{}, Body: []byte("{}"), Timeout: time.Minute})
}

func TestARefusedAddressGetsNoConnection(t *testing.T) {
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	defer server.Close()

	refused := post(t, Config{Guard: Guard{AllowHTTP: true}}, server.URL)
	allowed := post(t, Config{Guard: Guard{Allow: networks(t, "127.0.0.1")}}, server.URL)
	if refused.Fault != Refused || allowed.Status != http.StatusNotFound || connections.Load() != 1 {
		t.Fatalf("got %+v, then %+v, over %d connections", refused, allowed, connections.Load())
	}
}

func TestAnEchoOfTheRequestStaysOutOfTheError(t *testing.T) {
	for _, before := range []string{"", "POST ", "HTTP/1.1 200 OK\r\n", "HTTP/1.1 200 OK\r\n ", "HTTP/1.1 200 OK\r\nX: \x00"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			_, _ = io.WriteString(conn, before+r.RequestURI+"\r\n\r\n")
			_, _ = io.Copy(io.Discard, conn)
		}))
		reply := post(t, Config{Guard: Guard{Allow: networks(t, "127.0.0.1")}}, server.URL+"/?token=sesame")
		if server.Close(); !strings.Contains(reply.Error, "malformed") || strings.Contains(reply.Error, "sesame") {
			t.Errorf("after %q: got %+v", before, reply)
		}
	}
}

func TestHTTPSIsTunnelledThroughTheProxy(t *testing.T) {
	endpoint := httptest.NewTLSServer(http.NotFoundHandler())
	defer endpoint.Close()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") == "" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		far, err := net.Dial("tcp", endpoint.Listener.Addr().String())
		if err != nil {
			t.Error(err)
			return
		}
		defer far.Close()
		near, _, _ := http.NewResponseController(w).Hijack()
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}))
	defer proxy.Close()

	config := Config{Guard: Guard{Allow: networks(t, "127.0.0.1")}, Proxy: parse(t, proxy.URL), Roots: x509.NewCertPool()}
	config.Roots.AddCert(endpoint.Certificate())
	if reply := post(t, config, endpoint.URL); reply.Fault != Ours {
		t.Errorf("with no credentials: got %+v, want a fault of our own", reply)
	}
	config.Proxy.User = url.UserPassword("pombo", "sesame")
	if reply := post(t, config, endpoint.URL); reply.Status != http.StatusNotFound {
		t.Errorf("got %+v, want the endpoint's answer", reply)
	}
}

func TestWhoseFaultAnErrorIs(t *testing.T) {
	dial := func(address net.IP, cause error) error {
		return &net.OpError{Op: "dial", Addr: &net.TCPAddr{IP: address}, Err: os.NewSyscallError("connect", cause)}
	}
	v4, v6 := net.IPv4(127, 0, 0, 1), net.IPv6loopback
	for cause, want := range map[error]Fault{
		dial(v4, syscall.ECONNREFUSED): Unreachable, dial(v4, syscall.EMFILE): Ours,
		dial(v4, syscall.EADDRNOTAVAIL): Ours, dial(v6, syscall.EADDRNOTAVAIL): Unreachable,
		dial(v4, os.ErrDeadlineExceeded): TimedOut, context.DeadlineExceeded: TimedOut,
		&net.OpError{Op: "proxyconnect", Err: os.ErrDeadlineExceeded}: Ours,
		&net.DNSError{Err: "no such host", IsNotFound: true}:          Unreachable,
	} {
		if got := failure(cause, time.Second); got.Fault != want || got.Error == "" {
			t.Errorf("%v: got %+v, want fault %d", cause, got, want)
		}
	}
}

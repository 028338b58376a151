package outbound

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"

	"golang.org/x/net/proxy"
)

// A proxyError is a fault of the operator's egress proxy. It never holds the proxy's address, since
// tenants see the errors of their tests.
type proxyError string

func (e proxyError) Error() string { return "the egress proxy " + string(e) }

const (
	errProxyAuth   proxyError = "refused pombo's credentials"
	errProxySilent proxyError = "did not answer in time"
)

var proxyPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080"}

// forwardsByProxy reports whether requests are handed to the proxy, rather than tunnelled through it.
func (p *pool) forwardsByProxy() bool {
	via := p.sender.config.Proxy
	return via != nil && via.Scheme != "socks5" && p.key.scheme == "http"
}

// checkBeforeProxy checks what pombo can when the proxy does the dialling: a
// literal address, or what the name resolves to here. A name that does not
// resolve here is left to the proxy.
func (s *Sender) checkBeforeProxy(ctx context.Context, tenant string, target *url.URL) error {
	if err := s.config.Guard.CheckURL(tenant, target); err != nil {
		return err
	}
	lookup, err := s.sockets.claim(new(holder), nil) // never aborted, since its holder keeps it
	if err != nil {
		return err
	}
	addresses, _ := s.config.Resolver.LookupNetIP(ctx, "ip", target.Hostname())
	s.sockets.release(lookup)
	if len(addresses) == 0 && target.Scheme != "https" && !s.config.Guard.AllowHTTP {
		return fmt.Errorf("%s does not resolve, so pombo cannot tell whether it may get plain http", target.Hostname())
	}
	for _, address := range addresses {
		if err := s.config.Guard.Check(tenant, target.Scheme, address); err != nil {
			return err
		}
	}
	return nil
}

// connectByProxy does its own tunnelling, because net/http would also take over the TLS inside.
// The operator's proxy may be at any address, so the guard is not asked.
func (p *pool) connectByProxy(ctx context.Context, t *try) (conn net.Conn, err error) {
	config, via := p.sender.config, p.sender.config.Proxy
	t.awaitsProxy.Store(true)
	dialer := net.Dialer{Resolver: config.Resolver}
	conn, err = dialer.DialContext(ctx, "tcp", net.JoinHostPort(via.Hostname(), cmp.Or(via.Port(), proxyPorts[via.Scheme])))
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return nil, proxyError("cannot be reached: " + errno.Error())
	} else if err != nil {
		return nil, proxyError("cannot be reached: its name does not resolve, or it does not answer")
	}
	raw := &socket{Conn: conn}
	stop := context.AfterFunc(ctx, func() { raw.Conn.Close() })
	defer func() {
		if !stop() {
			err = ctx.Err()
		}
		if err != nil {
			raw.Close()
		}
	}()

	conn = raw
	switch via.Scheme {
	case "socks5":
		raw.heard = func() { t.awaitsProxy.Store(false) }
		return conn, tunnelBySOCKS(conn, via, p.address)
	case "https":
		secure := tls.Client(conn, &tls.Config{ServerName: via.Hostname(), RootCAs: config.Roots})
		if conn = secure; secure.Handshake() != nil {
			return nil, proxyError("failed the TLS handshake; the operator should check its certificate against --ca-file")
		}
	}
	t.awaitsProxy.Store(false)
	if p.forwardsByProxy() {
		return conn, nil
	}
	return conn, tunnelByConnect(conn, via, p.address)
}

func authorizeForProxy(header http.Header, via *url.URL) {
	if via.User != nil {
		password, _ := via.User.Password()
		header.Set("Proxy-Authorization", "Basic "+basicCredentials(via.User.Username(), password))
	}
}

func tunnelByConnect(conn net.Conn, via *url.URL, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	authorizeForProxy(request.Header, via)
	_ = request.Write(conn) // If this fails, so does the read.
	// The server says nothing until it gets a ClientHello, so the buffer takes none of its bytes.
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, 64<<10)), request) //nolint:bodyclose // Its body is the tunnel.
	switch {
	case err != nil:
		return proxyError("gave no HTTP response to CONNECT")
	case response.StatusCode == http.StatusProxyAuthRequired, response.StatusCode == http.StatusUnauthorized:
		return errProxyAuth
	case response.StatusCode == http.StatusTooManyRequests, response.StatusCode == http.StatusMethodNotAllowed,
		response.StatusCode == http.StatusNotImplemented:
		return proxyError(fmt.Sprintf("answered CONNECT with %d", response.StatusCode))
	case response.StatusCode/100 != 2:
		return fmt.Errorf("could not connect to %s: the egress proxy answered %d", address, response.StatusCode)
	}
	return nil
}

// madeConn is a proxy.Dialer for a connection that has been made already.
type madeConn struct{ conn net.Conn }

func (m madeConn) Dial(string, string) (net.Conn, error) { return m.conn, nil }

func tunnelBySOCKS(conn net.Conn, via *url.URL, address string) error {
	dialer, err := proxy.FromURL(via, madeConn{conn})
	if err == nil {
		_, err = dialer.Dial("tcp", address)
	}
	if err == nil {
		return nil
	}
	// The library's errors have no types. This one is the proxy's report on the destination.
	if _, report, found := strings.Cut(err.Error(), "unknown error "); found && report != "command not supported" {
		return fmt.Errorf("could not connect to %s: the egress proxy answered: %s", address, report)
	}
	if strings.Contains(err.Error(), "authentication") {
		return errProxyAuth
	}
	return proxyError("gave no SOCKS5 response")
}

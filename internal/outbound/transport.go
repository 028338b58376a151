package outbound

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync/atomic"
	"syscall"
	"time"
)

// A route is the connections that were checked by the same rules. Tenants with
// rules of their own must not borrow another's connection.
type route struct {
	tenant, scheme string
}

type transports struct {
	pooled *http.Transport
	fresh  *http.Transport // never reuses a connection
}

func (s *Sender) transportsFor(tenant, scheme string) transports {
	r := route{scheme: scheme}
	if s.config.Guard.hasOwnRules(tenant) {
		r.tenant = tenant
	}
	if made, ok := s.routes.Load(r); ok {
		return made.(transports)
	}
	made := transports{s.newTransport(r), s.newTransport(r)}
	made.fresh.DisableKeepAlives = true
	stored, _ := s.routes.LoadOrStore(r, made)
	return stored.(transports)
}

func (s *Sender) newTransport(r route) *http.Transport {
	t := &http.Transport{
		DialContext:            func(ctx context.Context, _, address string) (net.Conn, error) { return s.dial(ctx, r, address) },
		TLSClientConfig:        &tls.Config{RootCAs: s.config.Roots, ClientSessionCache: tls.NewLRUClientSessionCache(1024)},
		TLSHandshakeTimeout:    LongestTimeout,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 15 * time.Second, PingTimeout: 5 * time.Second},
		MaxIdleConns:           4096,
		MaxIdleConnsPerHost:    1024,
		IdleConnTimeout:        45 * time.Second,
		MaxResponseHeaderBytes: 64 << 10,
		DisableCompression:     true,
	}
	if s.config.Proxy != nil {
		t.Proxy = http.ProxyURL(s.config.Proxy)
		t.OnProxyConnectResponse = func(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
			if response.StatusCode == http.StatusProxyAuthRequired {
				return errProxyAuth
			}
			return nil
		}
	}
	return t
}

var errProxyAuth = errors.New("the egress proxy refused pombo's credentials")

// deadlineKey carries the request's deadline to its dial, which net/http lets outlive it.
type deadlineKey struct{}

func (s *Sender) dial(ctx context.Context, r route, address string) (net.Conn, error) {
	dialer := net.Dialer{Resolver: s.config.Resolver}
	dialer.Deadline, _ = ctx.Value(deadlineKey{}).(time.Time)
	if s.config.Proxy != nil {
		return dialer.DialContext(ctx, "tcp", address) // the operator's own proxy, wherever it is
	}

	// Control sees the very address about to be connected to, so a name cannot
	// resolve one way for the check and another for the connection.
	var anyAllowed atomic.Bool
	dialer.Control = func(_, resolved string, _ syscall.RawConn) error {
		target, _ := netip.ParseAddrPort(resolved)
		err := s.config.Guard.Check(r.tenant, r.scheme, target.Addr())
		if err == nil {
			anyAllowed.Store(true)
		}
		return err
	}
	conn, err := dialer.DialContext(ctx, "tcp", address)
	if errors.Is(err, ErrRefused) && anyAllowed.Load() {
		return nil, fmt.Errorf("could not connect to %s", address) // only its first error is kept
	}
	return conn, err
}

// checkBeforeProxy checks what pombo can when the proxy does the dialling: a
// literal address, or what the name resolves to here. A name that does not
// resolve here is left to the proxy.
func (s *Sender) checkBeforeProxy(ctx context.Context, tenant string, target *url.URL) error {
	if err := s.config.Guard.CheckURL(tenant, target); err != nil {
		return err
	}
	addresses, _ := s.config.Resolver.LookupNetIP(ctx, "ip", target.Hostname())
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

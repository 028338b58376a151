package outbound

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"
)

const (
	mostPools    = 4096
	poolLifetime = time.Hour // since its last use
	idleTimeout  = 45 * time.Second
)

// A poolKey is all that must be equal for two requests to share a connection or a TLS session.
type poolKey struct {
	scheme, host string
	tenant       string // set only if the guard has rules of its own for the tenant
	tls          TLS
}

// A dialect is what a server has been found to need. Each gives up more than the one before.
type dialect int

const (
	usual     dialect = iota // HTTP/2 and TLS 1.3 where they are offered
	overHTTP1                // no HTTP/2
	overTLS12                // nor TLS 1.3
)

// A pool is the connections to one origin under one identity, and what is known of its server.
type pool struct {
	sender    *Sender
	key       poolKey
	identity  identity
	sessions  tls.ClientSessionCache
	transport atomic.Pointer[transport]

	plainHelloUntil     atomic.Int64 // in Unix seconds
	speaksTLS13         atomic.Bool
	askedForCertificate atomic.Bool
	askedOverTLS13      atomic.Bool
	triedTLS12          atomic.Int64 // when that last made no difference, in Unix seconds
}

type transport struct {
	*http.Transport
	dialect dialect
}

func (s *Sender) poolFor(request Request) (*pool, error) {
	key := poolKey{scheme: request.URL.Scheme, host: request.URL.Host}
	if key.scheme == "https" {
		key.tls = request.TLS
	}
	if s.config.Guard.hasOwnRules(request.Tenant) {
		key.tenant = request.Tenant
	}
	if p, ok := s.pools.get(key); ok {
		return p, nil
	}
	id, err := key.tls.parse()
	if err != nil {
		return nil, err
	}
	p := &pool{sender: s, key: key, identity: id, sessions: tls.NewLRUClientSessionCache(1)}
	p.transport.Store(&transport{p.newTransport(usual), usual})
	return s.pools.add(key, p), nil
}

func (p *pool) newTransport(d dialect) *http.Transport {
	dial := func(ctx context.Context, _, address string) (net.Conn, error) { return p.dial(ctx, address, d) }
	t := &http.Transport{
		DialContext:            dial,
		DialTLSContext:         dial,
		ForceAttemptHTTP2:      d == usual && p.key.scheme == "https",
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 15 * time.Second, PingTimeout: 5 * time.Second},
		MaxIdleConnsPerHost:    4096,
		IdleConnTimeout:        idleTimeout,
		MaxResponseHeaderBytes: 100 << 10,
		DisableCompression:     true,
	}
	if p.forwardsByProxy() {
		// This only shapes the request. dial connects to the proxy, over TLS if that is needed.
		proxy := p.sender.config.Proxy
		t.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: proxy.Host, User: proxy.User})
	}
	return t
}

func (p *pool) currentDialect() dialect { return p.transport.Load().dialect }

// adopt makes later requests use the dialect.
func (p *pool) adopt(d dialect) {
	for old := p.transport.Load(); old.dialect < d; old = p.transport.Load() {
		if p.transport.CompareAndSwap(old, &transport{p.newTransport(d), d}) {
			old.CloseIdleConnections()
		}
	}
}

// concludeTLS12 keeps to TLS 1.2 if that made the server ask for the client certificate.
func (p *pool) concludeTLS12() {
	if p.askedForCertificate.Load() {
		p.adopt(overTLS12)
	} else {
		p.triedTLS12.Store(time.Now().Unix())
	}
}

func (p *pool) close() { p.transport.Load().CloseIdleConnections() }

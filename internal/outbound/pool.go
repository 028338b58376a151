package outbound

import (
	"cmp"
	"crypto/tls"
	"net"
	"net/http"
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
type dialect int32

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
	address   string
	dialect   atomic.Int32
	http2     *http.Transport
	leftHTTP2 chan struct{} // closed once the dialect is not the usual
	idle      idleConns

	plainHelloUntil     atomic.Int64 // in Unix seconds
	speaksTLS13         atomic.Bool
	askedForCertificate atomic.Bool
	askedOverTLS13      atomic.Bool
	triedTLS12          atomic.Int64 // when that last made no difference, in Unix seconds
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
	p := &pool{sender: s, key: key, identity: id, sessions: tls.NewLRUClientSessionCache(1), http2: newHTTP2Transport(), leftHTTP2: make(chan struct{})}
	p.address = net.JoinHostPort(request.URL.Hostname(), cmp.Or(request.URL.Port(), defaultPorts[key.scheme]))
	if p.idle.freed = make(chan struct{}, 1); key.scheme != "https" {
		p.adopt(overHTTP1)
	}
	return s.pools.add(key, p), nil
}

func (p *pool) currentDialect() dialect { return dialect(p.dialect.Load()) }

// adopt makes later requests use the dialect.
func (p *pool) adopt(d dialect) {
	for old := p.currentDialect(); old < d; old = p.currentDialect() {
		if p.dialect.CompareAndSwap(int32(old), int32(d)) {
			if p.closeBefore(d); old == usual {
				close(p.leftHTTP2)
			}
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

// closeBefore closes the idle HTTP/2 connections, and the HTTP/1 ones of a dialect before d.
func (p *pool) closeBefore(d dialect) {
	p.http2.CloseIdleConnections()
	p.idle.closeBefore(d)
}

func (p *pool) close() { p.closeBefore(overTLS12 + 1) }

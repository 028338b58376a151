package outbound

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"slices"
	"time"
)

const (
	helloPatience    = 3 * time.Second
	plainHelloPeriod = time.Hour // so that one bad moment does not weaken a busy pool for good
)

var (
	// Go's defaults, and two more with forward secrecy that are the best some Windows servers have.
	forwardSecretSuites = []uint16{
		tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
		tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,
		tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, tls.TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256,
		tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA, tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA,
		tls.TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA, tls.TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA,
		tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256, tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256,
	}
	legacySuites = slices.Concat(forwardSecretSuites, []uint16{
		tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
		tls.TLS_RSA_WITH_AES_128_CBC_SHA256, tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA,
	})
	classicCurves = []tls.CurveID{tls.X25519, tls.CurveP256, tls.CurveP384, tls.CurveP521}
)

// A handshakeError is a failure of TLS itself, on a connection that had been made.
type handshakeError struct{ error }

func (e handshakeError) Unwrap() error { return e.error }

// connectTLS offers a post-quantum key and an earlier session. Some servers and firewalls drop a
// ClientHello of that size or ignore it, and some fail at resuming, so those get a plain one next.
// Whichever fails, the other is tried.
func (p *pool) connectTLS(ctx context.Context, t *try) (net.Conn, error) {
	plain := time.Now().Unix() < p.plainHelloUntil.Load()
	conn, err := p.handshake(ctx, t, plain)
	if !mayBeTheHello(ctx, err) {
		return conn, err
	}
	until := time.Now().Add(plainHelloPeriod).Unix()
	if plain {
		until = 0
	}
	// This is kept after a timeout too, so that a server that is only slow gets the whole next attempt.
	if conn, err = p.handshake(ctx, t, !plain); err == nil || ctx.Err() != nil {
		p.plainHelloUntil.Store(until)
	}
	return conn, err
}

func mayBeTheHello(ctx context.Context, err error) bool {
	_, failed := errors.AsType[handshakeError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return failed && !untrusted && ctx.Err() == nil
}

func (p *pool) handshake(ctx context.Context, t *try, plainHello bool) (net.Conn, error) {
	conn, err := p.connect(ctx, t)
	if err != nil {
		return nil, err
	}
	host, _, _ := net.SplitHostPort(p.address)
	config, raw := p.tlsConfig(host, t.dialect), socketUnder(conn)
	if plainHello {
		config.CurvePreferences, config.ClientSessionCache = classicCurves, nil
	} else {
		_ = raw.SetReadDeadline(time.Now().Add(min(helloPatience, time.Until(t.deadline)/3)))
		raw.heard = func() { _ = raw.SetReadDeadline(time.Time{}) }
	}
	secure := tls.Client(conn, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		raw.Close()
		return nil, handshakeError{err}
	}
	if secure.ConnectionState().Version == tls.VersionTLS13 {
		p.speaksTLS13.Store(true)
	}
	return secure, nil
}

func (p *pool) tlsConfig(host string, d dialect) *tls.Config {
	config := &tls.Config{
		ServerName:         host,
		NextProtos:         []string{"h2", "http/1.1"},
		CipherSuites:       forwardSecretSuites,
		ClientSessionCache: p.sessions,
		Renegotiation:      tls.RenegotiateFreelyAsClient, // how IIS and Apache ask for a certificate

		// VerifyConnection does the verifying instead, on resumed sessions too.
		InsecureSkipVerify: true,
		VerifyConnection:   func(state tls.ConnectionState) error { return p.verify(host, state.PeerCertificates) },

		// Go would withhold a certificate whose issuer the server does not list, and lists are often wrong.
		GetClientCertificate: func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
			p.askedForCertificate.Store(true)
			if request.Version == tls.VersionTLS13 {
				p.askedOverTLS13.Store(true)
			}
			return &p.identity.certificate, nil
		},
	}
	if p.key.tls.Legacy {
		config.CipherSuites = legacySuites
	}
	if d >= overHTTP1 {
		config.NextProtos = []string{"http/1.1"}
	}
	if d >= overTLS12 {
		config.MaxVersion = tls.VersionTLS12
	}
	return config
}

// verify accepts a certificate for the host from the subscription's CA or from the operator's roots.
func (p *pool) verify(host string, presented []*x509.Certificate) error {
	leaf := presented[0] // crypto/tls refuses an empty chain
	options := x509.VerifyOptions{Roots: p.identity.roots, Intermediates: x509.NewCertPool()}
	for _, certificate := range presented[1:] {
		options.Intermediates.AddCert(certificate)
	}
	var chains [][]*x509.Certificate
	var err error = x509.UnknownAuthorityError{}
	if options.Roots != nil {
		chains, err = leaf.Verify(options)
	}
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); err != nil {
		options.Roots = p.sender.config.Roots
		if public, publicErr := leaf.Verify(options); publicErr == nil || unknown {
			chains, err = public, publicErr
		}
	}
	if err == nil {
		err = withCommonName(leaf, chains[0]).VerifyHostname(host)
	}
	if err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: presented, Err: err}
	}
	return nil
}

// withCommonName lets the common name stand for the host where a certificate lists no other, as
// private authorities still issue them. Name constraints do not cover it, so they rule it out.
func withCommonName(leaf *x509.Certificate, chain []*x509.Certificate) *x509.Certificate {
	constrained := slices.ContainsFunc(chain, func(c *x509.Certificate) bool {
		return len(c.PermittedDNSDomains)+len(c.ExcludedDNSDomains)+len(c.PermittedIPRanges)+len(c.ExcludedIPRanges) > 0
	})
	if constrained || len(leaf.DNSNames)+len(leaf.IPAddresses) > 0 {
		return leaf
	}
	if address := net.ParseIP(leaf.Subject.CommonName); address != nil {
		return &x509.Certificate{IPAddresses: []net.IP{address}}
	}
	return &x509.Certificate{DNSNames: []string{leaf.Subject.CommonName}}
}

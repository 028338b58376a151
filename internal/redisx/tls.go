package redisx

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"time"
)

// tlsDialer returns nil for a URL without TLS. Sentinel and Cluster lead to nodes that the URL
// does not name. Such a node may have a certificate for its own address, or, as managed hosts
// do it, for the URL's host. go-redis can check for one of the two, and this takes either.
func tlsDialer(base *tls.Config, roots *x509.CertPool, timeout time.Duration) func(context.Context, string, string) (net.Conn, error) {
	if base == nil {
		return nil
	}
	return func(ctx context.Context, network, addr string) (net.Conn, error) {
		node, _, _ := net.SplitHostPort(addr) // the dial reports a bad address
		config := base.Clone()
		if net.ParseIP(node) == nil {
			config.ServerName = node
		}
		if !base.InsecureSkipVerify {
			config.InsecureSkipVerify = true // VerifyConnection replaces the usual check
			config.VerifyConnection = func(state tls.ConnectionState) error {
				return verify(state.PeerCertificates, roots, node, base.ServerName)
			}
		}
		dialer := tls.Dialer{Config: config, NetDialer: &net.Dialer{Timeout: cmp.Or(max(timeout, 0), 5*time.Second)}}
		return dialer.DialContext(ctx, network, addr)
	}
}

func verify(chain []*x509.Certificate, roots *x509.CertPool, node, urlHost string) error {
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool(), DNSName: cmp.Or(node, "localhost")}
	for _, issuer := range chain[1:] {
		options.Intermediates.AddCert(issuer)
	}
	if chain[0].VerifyHostname(urlHost) == nil {
		options.DNSName = urlHost
	}
	if _, err := chain[0].Verify(options); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}

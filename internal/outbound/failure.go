package outbound

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// failure says whose fault an error is, with the setting that may mend it.
func (t *try) failure(err error, timeout time.Duration) Reply {
	reply := failure(err, timeout)
	if reply.Fault == TimedOut && t.awaitsProxy.Load() && !t.connected.Load() {
		return failure(errProxySilent, timeout)
	}
	if reply.Fault == Unreachable {
		reply.Error += t.remedy(err)
	}
	return reply
}

func (t *try) remedy(err error) string {
	_, inHandshake := errors.AsType[handshakeError](err)
	_, unknownAuthority := errors.AsType[x509.UnknownAuthorityError](err)
	text, settings := err.Error(), t.pool.key.tls
	// Over TLS 1.3 a server judges the client's certificate after the client's handshake has ended.
	rejected := strings.Contains(text, "remote error") || strings.Contains(text, "could not be established") || !t.reused.Load() && wasClosed(err)
	switch {
	case unknownAuthority:
		return "; the server must send its intermediate certificates, and a private authority goes in tls.ca"
	case strings.Contains(text, "protocol version"):
		return "; the server must offer TLS 1.2 or later"
	case rejected && t.pool.askedForCertificate.Load() && settings.Cert == "":
		return "; the server asked for a client certificate, which goes in tls.cert and tls.key"
	case rejected && t.pool.askedForCertificate.Load():
		return "; check that the server accepts the certificate in tls.cert"
	case rejected && inHandshake && !settings.Legacy:
		return "; if the server has only cipher suites without forward secrecy, set tls.legacy"
	}
	return ""
}

func wasClosed(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

func failure(err error, timeout time.Duration) Reply {
	operation, _ := errors.AsType[*net.OpError](err)
	lookup, _ := errors.AsType[*net.DNSError](err)
	netErr, _ := errors.AsType[net.Error](err)
	ofProxy, _ := errors.AsType[proxyError](err)
	_, inHandshake := errors.AsType[handshakeError](err)
	switch {
	case errors.Is(err, ErrRefused):
		if operation != nil {
			err = operation.Err // without the address that a name resolved to
		}
		return Reply{Fault: Refused, Error: err.Error()}
	case ofProxy != "":
		return Reply{Fault: Ours, Error: ofProxy.Error()}
	case errors.Is(err, errNoSockets), errors.Is(err, errEvicted), lookup != nil && strings.Contains(lookup.Err, syscall.EMFILE.Error()):
		return Reply{Fault: Ours, Error: errNoSockets.Error()}
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE), errors.Is(err, syscall.ENOBUFS),
		errors.Is(err, syscall.EADDRNOTAVAIL) && operation != nil && isIPv4(operation.Addr):
		return Reply{Fault: Ours, Error: err.Error()}
	case lookup != nil:
		return Reply{Fault: Unreachable, Error: "lookup " + lookup.Name + ": " + socketEnds.ReplaceAllString(lookup.Err, "")}
	case netErr != nil && netErr.Timeout():
		return Reply{Fault: TimedOut, Error: "timeout: no response within " + timeout.String()}
	case wasClosed(err) && inHandshake:
		return Reply{Fault: Unreachable, Error: "the connection was closed during the TLS handshake"}
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return Reply{Fault: Unreachable, Error: "the connection was closed before a response"}
	}
	if refusal := http2Refusal.FindStringSubmatch(err.Error()); refusal != nil {
		return Reply{Fault: Unreachable, Error: "the server ended the HTTP/2 request with " + refusal[1] + refusal[2]}
	}
	cause, _, _ := strings.Cut(err.Error(), ` "`) // it quotes what came back, which may be an echo of the request
	cause = socketEnds.ReplaceAllString(cause, "")
	return Reply{Fault: Unreachable, Error: fmt.Sprintf("%.300s", strings.ToValidUTF8(cause, "\uFFFD"))}
}

// The ends of a socket are this host's address, and perhaps the egress proxy's or a name server's.
var socketEnds = regexp.MustCompile(`\w+ (tcp|udp) \S+->\S+ `)

// Why an HTTP/2 server ended a stream. net/http wraps it in advice that is meant for programmers.
var http2Refusal = regexp.MustCompile(`stream error: stream ID \d+; (\w+); received from peer|received .*(GOAWAY)`)

// A host without IPv6 gives the same error for such an address as one that is out of ports.
func isIPv4(address net.Addr) bool {
	tcp, ok := address.(*net.TCPAddr)
	return ok && tcp.IP.To4() != nil
}

package outbound

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"io"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/pombo/pombo/internal/testservers"
)

func TestCipherSuitesAgainstNginx(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	for suite, legacy := range map[string]bool{"AES128-GCM-SHA256": true, "AES256-SHA": true, "ECDHE-RSA-AES128-SHA256": false, "ECDHE-RSA-AES256-SHA": false} {
		t.Run(suite, func(t *testing.T) {
			s := newSite(t)
			s.certificate = s.authority.Sign(t, &x509.Certificate{Subject: pkix.Name{CommonName: "a"}, IPAddresses: []net.IP{{127, 0, 0, 1}}}, key)
			s.url = testservers.Nginx(t, s.certificate, "ssl_conf_command MaxProtocol TLSv1.2; ssl_ciphers "+suite+"; return 200;")
			sender, request := newSender(t), s.request(t)
			request.TLS.Legacy = legacy
			wantReply(t, sender.Post(t.Context(), request), 200)
			if legacy {
				wantFault(t, sender.Post(t.Context(), s.request(t)), Unreachable, "tls.legacy")
			}
			if got := curl(t, s.url, "--cacert", s.authority.File); got != 200 && !legacy {
				t.Logf("this curl is stricter, and gets %d", got)
			}
		})
	}
}

func TestAServerThatChokesOnAModernHello(t *testing.T) {
	for name, choke := range map[string]func(net.Conn){
		"it hangs up":  func(conn net.Conn) { conn.Close() },
		"it is silent": func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) },
	} {
		t.Run(name, func(t *testing.T) {
			var choked atomic.Int32
			sender, request := newSender(t), serveTLS(t, false, func(c *tls.Config) {
				c.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
					if slices.Contains(hello.SupportedCurves, tls.X25519MLKEM768) {
						choked.Add(1)
						choke(hello.Conn)
					}
					return nil, nil
				}
			}, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Connection", "close") }).request(t)
			for range 3 {
				wantReply(t, sender.Post(t.Context(), request), 200)
			}
			if choked.Load() != 1 {
				t.Errorf("it choked %d times", choked.Load())
			}
		})
	}
}

func TestAResponseThatEndsWithoutCloseNotify(t *testing.T) {
	s := newSite(t)
	s.url = "https://" + listen(t, func(raw net.Conn) { answer("HTTP/1.0 200 OK\r\n\r\nhi")(tls.Server(raw, s.config())) })
	if reply := newSender(t).Post(t.Context(), s.request(t)); reply.Status != 200 || reply.Body != "hi" {
		t.Errorf("got %+v", reply)
	}
}

func TestOpenSSLAskingForTheCertificateByRenegotiation(t *testing.T) {
	s, address := newSite(t), "127.0.0.1:"+testservers.FreePort(t)
	s.url = "https://" + address
	command := exec.Command(testservers.Require(t, "openssl"), "s_server", "-accept", address, "-tls1_2", "-state", "-no_resumption_on_reneg",
		"-cert", s.certificate.File, "-key", s.certificate.KeyFile, "-CAfile", s.authority.File)
	keyboard, err := command.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	server := testservers.Start(t, command, address)
	sender, request, replies := newSender(t), s.requestAs(t, "the-client"), make(chan Reply, 1)
	go func() { replies <- sender.Post(t.Context(), request) }()

	eventually(t, "the request", func() bool { return strings.Contains(server.Output(), "{}") })
	say(keyboard, "R\n")
	eventually(t, "the certificate", func() bool {
		_, after, _ := strings.Cut(server.Output(), "the-client")
		return strings.Contains(after, "write finished")
	})
	say(keyboard, ok)
	wantReply(t, <-replies, 200)
}

func TestAServerThatWantsTheCertificateAfterATLS13Handshake(t *testing.T) {
	for refusal, helps := range map[int]bool{0: true, 403: true, -403: false} {
		sender, request := newSender(t), serveTLS(t, false, func(c *tls.Config) {
			asking := c.Clone()
			asking.ClientAuth = tls.RequireAndVerifyClientCert
			c.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
				if slices.Contains(hello.SupportedVersions, tls.VersionTLS13) || !helps {
					return nil, nil
				}
				return asking, nil
			}
		}, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case len(r.TLS.PeerCertificates) > 0:
			case refusal == 0:
				panic(http.ErrAbortHandler)
			default:
				w.WriteHeader(http.StatusForbidden)
			}
		}).requestAs(t, "the-client")
		first, second := sender.Post(t.Context(), request), sender.Post(t.Context(), request)
		if helps {
			wantReply(t, first, refusal, 200)
			wantReply(t, second, 200)
		} else {
			wantReply(t, first, 403, 403)
			wantReply(t, second, 403)
		}
	}
}

// loopbackNames answers every name with 127.0.0.1, in memory.
var loopbackNames = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	go func() {
		defer far.Close()
		var message dnsmessage.Message
		packet := make([]byte, 1024)
		if n, _ := far.Read(packet); n < 2 || message.Unpack(packet[2:n]) != nil {
			return
		}
		message.Response, message.RecursionAvailable = true, true
		if question := message.Questions[0]; question.Type == dnsmessage.TypeA {
			message.Answers = []dnsmessage.Resource{{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class}, Body: &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}},
			}}
		}
		packet, _ = message.Pack()
		_, _ = far.Write(append([]byte{0, byte(len(packet))}, packet...))
	}()
	return near, nil
}}

func TestWhichCertificatesAreTrusted(t *testing.T) {
	authority := testservers.Authority(t)
	constrained := (*testservers.Certificate)(nil).Sign(t, &x509.Certificate{
		Subject: pkix.Name{CommonName: "constrained"}, IsCA: true, BasicConstraintsValid: true, PermittedDNSDomains: []string{"b.test"},
	}, nil)
	named := func(common string, names ...string) *x509.Certificate {
		return &x509.Certificate{Subject: pkix.Name{CommonName: common}, DNSNames: names}
	}
	expired, forClients := named("a.test", "a.test"), named("a.test", "a.test")
	expired.NotAfter, forClients.ExtKeyUsage = time.Now().Add(-time.Hour), []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}
	for name, c := range map[string]struct {
		host     string
		issuer   *testservers.Certificate
		template *x509.Certificate
		refusal  string
	}{
		"a trailing dot":                  {"a.test.", authority, named("x", "a.test"), ""},
		"an underscore":                   {"my_app.a.test", authority, named("x", "*.a.test"), ""},
		"only a common name":              {"a.test", authority, named("a.test"), ""},
		"only an address as common name":  {"127.0.0.1", authority, named("127.0.0.1"), ""},
		"another common name":             {"a.test", authority, named("b.test"), "not a.test"},
		"no name":                         {"a.test", authority, named(""), "certificate"},
		"a common name beside others":     {"a.test", authority, named("a.test", "b.test"), "not a.test"},
		"a common name past a constraint": {"a.test", constrained, named("a.test"), "certificate"},
		"another address":                 {"127.0.0.1", authority, named("x", "a.test"), "127.0.0.1"},
		"expired":                         {"a.test", authority, expired, "expired"},
		"for clients":                     {"a.test", authority, forClients, "key usage"},
		"another authority":               {"a.test", testservers.Authority(t), named("x", "a.test"), "tls.ca"},
	} {
		t.Run(name, func(t *testing.T) {
			pair := c.issuer.Sign(t, c.template, nil).Pair
			s := serveTLS(t, true, func(c *tls.Config) { c.Certificates[0] = pair }, func(http.ResponseWriter, *http.Request) {})
			sender, request := newSender(t), requestTo(t, strings.Replace(s.url, "127.0.0.1", c.host, 1))
			sender.config.Resolver, request.TLS.CA = loopbackNames, authority.PEM+constrained.PEM
			if reply := sender.Post(t.Context(), request); c.refusal == "" {
				wantReply(t, reply, 200)
			} else {
				wantFault(t, reply, Unreachable, c.refusal)
			}
		})
	}
}

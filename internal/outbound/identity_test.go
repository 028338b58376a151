package outbound

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/testservers"
)

func TestCheckingTLS(t *testing.T) {
	authority := testservers.Authority(t)
	client, other := authority.Issue(t, "a"), authority.Issue(t, "b")
	for name, saved := range map[string]func(string) string{
		"as made":        func(s string) string { return s },
		"from Windows":   func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") },
		"on one line":    func(s string) string { return strings.ReplaceAll(s, "\n", " ") },
		"escaped":        func(s string) string { return strings.ReplaceAll(s, "\n", `\n`) },
		"in a bundle":    func(s string) string { return "Bag Attributes\n" + authority.PEM + s },
		"with each side": func(string) string { return client.KeyPEM + client.PEM },
	} {
		expires, err := TLS{Cert: saved(client.PEM), Key: saved(client.KeyPEM), CA: saved(authority.PEM)}.Check()
		if err != nil || !expires.Equal(client.Pair.Leaf.NotAfter) {
			t.Errorf("%s: got %v, %v", name, expires, err)
		}
	}
	if expires, err := (TLS{CA: authority.PEM, Legacy: true}).Check(); err != nil || !expires.IsZero() {
		t.Errorf("with no certificate: got %v, %v", expires, err)
	}

	expired := authority.Sign(t, &x509.Certificate{NotAfter: time.Now().Add(-time.Hour)}, nil)
	early := authority.Sign(t, &x509.Certificate{NotBefore: time.Now().AddDate(0, 1, 0), NotAfter: time.Now().AddDate(1, 0, 0)}, nil)
	for want, settings := range map[string]TLS{
		"tls.cert: is required":    {Key: client.KeyPEM},
		"tls.key: is required":     {Cert: client.PEM},
		"tls.cert: holds no PEM":   {Cert: client.KeyPEM, Key: client.PEM},
		"tls.key: is not an RSA":   {Cert: client.PEM, Key: "sesame"},
		"tls.key: does not match":  {Cert: client.PEM, Key: other.KeyPEM},
		"tls.key: is encrypted":    {Cert: client.PEM, Key: strings.ReplaceAll(client.KeyPEM, "PRIVATE", "ENCRYPTED PRIVATE")},
		"tls.cert: expired":        {Cert: expired.PEM, Key: expired.KeyPEM},
		"tls.cert: is not valid":   {Cert: early.PEM, Key: early.KeyPEM},
		"tls.ca: expired":          {CA: expired.PEM},
		"tls.ca: holds a certific": {CA: authority.PEM + other.PEM[:200]},
		"tls.ca: is larger":        {CA: strings.Repeat(authority.PEM, 200)},
	} {
		if _, err := settings.Check(); !problem.Is(err, 422) || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "sesame") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNginxVerifyingClients(t *testing.T) {
	s := newSite(t)
	s.url = testservers.Nginx(t, s.certificate, `ssl_verify_client on; ssl_client_certificate "`+s.authority.File+`"; return 200 $ssl_client_s_dn;`)
	sender, stranger := newSender(t), newSite(t).authority.Issue(t, "stranger")
	ofStranger := s.request(t)
	ofStranger.TLS.Cert, ofStranger.TLS.Key = stranger.PEM, stranger.KeyPEM
	requests := map[string]Request{"CN=a": s.requestAs(t, "a"), "CN=b": s.requestAs(t, "b"), "No required SSL": s.request(t), "certificate error": ofStranger}
	for range 3 {
		for want, request := range requests {
			if reply := sender.Post(t.Context(), request); !strings.Contains(reply.Body, want) {
				t.Errorf("got %+v, want %q", reply, want)
			}
		}
	}
}

func TestNoSessionIsSharedBetweenIdentitiesOrTrust(t *testing.T) {
	s := serveTLS(t, false, func(c *tls.Config) { c.ClientAuth = tls.VerifyClientCertIfGiven }, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Connection", "close")
		for _, certificate := range r.TLS.PeerCertificates {
			say(w, certificate.Subject.CommonName)
		}
		if r.TLS.DidResume {
			say(w, " resumed")
		}
	})
	sender, a := newSender(t), s.requestAs(t, "a")
	var got []string
	for _, request := range []Request{a, a, s.requestAs(t, "b"), s.request(t), a} {
		got = append(got, sender.Post(t.Context(), request).Body)
	}
	if strings.Join(got, "|") != "a|a resumed|b||a resumed" {
		t.Errorf("got %q", got)
	}
	wantFault(t, sender.Post(t.Context(), requestTo(t, s.url)), Unreachable, "tls.ca")
}

func TestAPrivateAuthorityAddsToTheOperatorsRoots(t *testing.T) {
	s, sender := serveTLS(t, true, nil, func(http.ResponseWriter, *http.Request) {}), newSender(t)
	request := s.request(t)
	sender.config.Roots, request.TLS.CA = s.authority.Pool(), testservers.Authority(t).PEM
	wantReply(t, sender.Post(t.Context(), request), 200)
}

func TestAMissingClientCertificateIsNamed(t *testing.T) {
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		for _, http2 := range []bool{false, true} {
			s := serveTLS(t, http2, func(c *tls.Config) { c.ClientAuth, c.MaxVersion = tls.RequireAndVerifyClientCert, version }, nil)
			wantFault(t, newSender(t).Post(t.Context(), s.request(t)), Unreachable, "goes in tls.cert")
		}
	}
}

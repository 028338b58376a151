package app_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/testkit"
)

// A keyPair is a certificate and its key, each in a PEM file too.
type keyPair struct {
	*x509.Certificate
	key               *ecdsa.PrivateKey
	certFile, keyFile string
}

// issue makes a certificate for a host, or a CA's own if there is no issuer.
func issue(t *testing.T, issuer *keyPair, host string) *keyPair {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: host}, NotAfter: time.Now().Add(time.Hour), BasicConstraintsValid: true, IsCA: issuer == nil}
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{host}
	}
	dir := t.TempDir()
	pair := &keyPair{template, testkit.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t), filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")}
	if issuer == nil {
		issuer = pair
	}
	der := testkit.Must(x509.CreateCertificate(rand.Reader, template, issuer.Certificate, pair.key.Public(), issuer.key))(t)
	pair.Certificate = testkit.Must(x509.ParseCertificate(der))(t)
	save(t, pair.certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	save(t, pair.keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: testkit.Must(x509.MarshalPKCS8PrivateKey(pair.key))(t)}))
	return pair
}

func (ca *keyPair) trusted() *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(ca.Certificate)
	return &tls.Config{RootCAs: roots}
}

func save(t *testing.T, name string, content []byte) {
	t.Helper()
	if err := os.WriteFile(name, content, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestARenewedCertificateIsServedOnceBothFilesAreThere(t *testing.T) {
	t.Parallel()
	ca := issue(t, nil, "ca")
	first, renewed := issue(t, ca, "localhost"), issue(t, ca, "localhost")
	node := testkit.Start(t, "--in-memory", "--tls-cert", first.certFile, "--tls-key", first.keyFile)
	if !strings.HasPrefix(node.URL, "https://localhost:") {
		t.Fatalf("the node is at %s", node.URL)
	}
	browser := http.Client{Transport: &http.Transport{TLSClientConfig: ca.trusted(), DisableKeepAlives: true}}
	serves := func(pair *keyPair) bool {
		response, err := browser.Get(node.URL + "/readyz")
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		return response.StatusCode == http.StatusOK && response.TLS.PeerCertificates[0].Equal(pair.Certificate)
	}

	save(t, first.certFile, testkit.Must(os.ReadFile(renewed.certFile))(t))
	testkit.Eventually(t, "the node to see half of a renewal", func() bool { return serves(first) && strings.Contains(node.Log(), "still serving") })
	save(t, first.keyFile, append([]byte("\ufeff"), testkit.Must(os.ReadFile(renewed.keyFile))(t)...))
	testkit.Eventually(t, "the renewed certificate", func() bool { return serves(renewed) })
}

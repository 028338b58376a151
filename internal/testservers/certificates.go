package testservers

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Certificate is a certificate and its key, in each form that a server or a client may want.
type Certificate struct {
	PEM, KeyPEM   string
	File, KeyFile string
	Pair          tls.Certificate
}

// Authority returns a new private certificate authority.
func Authority(t testing.TB) *Certificate {
	t.Helper()
	return (*Certificate)(nil).Sign(t, &x509.Certificate{
		Subject: pkix.Name{CommonName: "authority " + rand.Text()}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil)
}

// Issue returns a certificate for a server or a client, with these host names or addresses.
func (c *Certificate) Issue(t testing.TB, names ...string) *Certificate {
	t.Helper()
	template := &x509.Certificate{Subject: pkix.Name{CommonName: names[0]}}
	for _, name := range names {
		if address := net.ParseIP(name); address != nil {
			template.IPAddresses = append(template.IPAddresses, address)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	return c.Sign(t, template, nil)
}

// Sign makes the certificate that the template describes, self-signed if c is nil. It lasts a day
// unless the template says otherwise, and has a new ECDSA key unless one is given.
func (c *Certificate) Sign(t testing.TB, template *x509.Certificate, key crypto.Signer) *Certificate {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	var err error
	if key == nil {
		key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		check(err)
	}
	if template.NotAfter.IsZero() {
		template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	}
	issuer, issuerKey := template, crypto.PrivateKey(key)
	if c != nil {
		issuer, issuerKey = c.Pair.Leaf, c.Pair.PrivateKey
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer, key.Public(), issuerKey)
	check(err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	check(err)

	dir := t.TempDir()
	made := &Certificate{
		PEM:    string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
		KeyPEM: string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})),
		File:   filepath.Join(dir, "cert.pem"), KeyFile: filepath.Join(dir, "key.pem"),
	}
	check(os.WriteFile(made.File, []byte(made.PEM), 0o600))
	check(os.WriteFile(made.KeyFile, []byte(made.KeyPEM), 0o600))
	made.Pair, err = tls.X509KeyPair([]byte(made.PEM), []byte(made.KeyPEM))
	check(err)
	return made
}

// Pool returns a pool that trusts this certificate alone.
func (c *Certificate) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(c.Pair.Leaf)
	return pool
}

package bench

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"
)

// The certificate is kept in files because a sender must trust it from its own
// start, which is before the receiver's.
func certFile(dir string) string { return filepath.Join(dir, "receiver-cert.pem") }
func keyFile(dir string) string  { return filepath.Join(dir, "receiver-key.pem") }

type certificateCommand struct {
	Dir string `arg:"" help:"Where to write the certificate and its key."`
}

// Run writes the certificate, and says how to use it.
func (cmd certificateCommand) Run(c console) error {
	if err := writeCertificate(cmd.Dir); err != nil {
		return err
	}
	fmt.Fprintf(c.progress, "Start pombo or the relay with --ca-file %s, then: pombo-bench run --https %s\n", certFile(cmd.Dir), cmd.Dir)
	return nil
}

// writeCertificate makes a self-signed certificate that is good for 127.0.0.1 alone.
func writeCertificate(dir string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "pombo-bench"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore:   time.Now().Add(-time.Hour),
		NotAfter:    time.Now().AddDate(1, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(keyFile(dir), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600); err != nil {
		return err
	}
	return os.WriteFile(certFile(dir), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), 0o644)
}

func loadCertificate(dir string) (tls.Certificate, error) {
	certificate, err := tls.LoadX509KeyPair(certFile(dir), keyFile(dir))
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("%w: make one with: pombo-bench certificate %s", err, dir)
	}
	return certificate, nil
}

// trusting is a client's TLS settings for the certificates in a PEM file.
func trusting(caFile string) (*tls.Config, error) {
	certificates, err := os.ReadFile(caFile)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s holds no PEM certificate", caFile)
	}
	return &tls.Config{RootCAs: roots}, nil
}

package main

import (
	"crypto/tls"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os/exec"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/testservers"
)

// Only a test of this package is built with the program's go:debug settings.
func TestACertificateWithANegativeSerialNumber(t *testing.T) {
	key := testservers.Authority(t)
	certificate, err := exec.Command(testservers.Require(t, "openssl"), "req", "-x509", "-new", "-key", key.KeyFile,
		"-set_serial", "-5", "-subj", "/CN=appliance", "-addext", "subjectAltName=IP:127.0.0.1").Output()
	if err != nil {
		t.Fatal(err)
	}
	pair, err := tls.X509KeyPair(certificate, []byte(key.KeyPEM))
	if err != nil || pair.Leaf.SerialNumber.Sign() >= 0 {
		t.Fatalf("no certificate with a negative serial number: %v", err)
	}
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	server.StartTLS()
	defer server.Close()

	sender := outbound.NewSender(outbound.Config{Guard: outbound.Guard{Allow: []outbound.Network{{Prefix: netip.MustParsePrefix("127.0.0.1/32")}}}})
	defer sender.Close()
	reply := sender.Post(t.Context(), outbound.Request{
		URL: &url.URL{Scheme: "https", Host: server.Listener.Addr().String()}, Body: []byte("{}"),
		TLS: outbound.TLS{CA: string(certificate)}, Timeout: time.Minute,
	})
	if reply.Status != http.StatusNotFound {
		t.Fatalf("got %+v, want the endpoint's answer", reply)
	}
}

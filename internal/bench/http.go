package bench

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

// anyLoopbackPort is the address at which the system picks a free port.
const anyLoopbackPort = "127.0.0.1:0"

// requireLoopback keeps the load on this machine. Names are refused because
// they can resolve to anywhere.
func requireLoopback(rawURL string) error {
	u, err := url.Parse(rawURL)
	if err != nil || !net.ParseIP(u.Hostname()).IsLoopback() {
		return fmt.Errorf("%s is not on a loopback IP address: use one such as http://127.0.0.1:8080", rawURL)
	}
	return nil
}

func newClient(trust *tls.Config) *http.Client {
	return &http.Client{
		Timeout:   30 * time.Second,
		Transport: &http.Transport{MaxIdleConnsPerHost: 1024, DisableCompression: true, TLSClientConfig: trust},
		// A redirect could lead off loopback.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// readBody is io.ReadAll in one allocation.
func readBody(r *http.Request) ([]byte, error) {
	body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	_, err := io.Copy(body, r.Body)
	return body.Bytes(), err
}

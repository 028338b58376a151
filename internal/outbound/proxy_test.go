package outbound

import (
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"
)

func TestHTTPSIsTunnelledThroughTheProxy(t *testing.T) {
	endpoint := httptest.NewTLSServer(http.NotFoundHandler())
	defer endpoint.Close()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") == "" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		far, err := net.Dial("tcp", endpoint.Listener.Addr().String())
		if err != nil {
			t.Error(err)
			return
		}
		defer far.Close()
		near, _, _ := http.NewResponseController(w).Hijack()
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}))
	defer proxy.Close()

	config := Config{Guard: Guard{Allow: networks(t, "127.0.0.1")}, Proxy: parse(t, proxy.URL), Roots: x509.NewCertPool()}
	config.Roots.AddCert(endpoint.Certificate())
	if reply := post(t, config, endpoint.URL); reply.Fault != Ours {
		t.Errorf("with no credentials: got %+v, want a fault of our own", reply)
	}
	config.Proxy.User = url.UserPassword("pombo", "sesame")
	if reply := post(t, config, endpoint.URL); reply.Status != http.StatusNotFound {
		t.Errorf("got %+v, want the endpoint's answer", reply)
	}
}

// socks is a SOCKS5 proxy that wants the password "sesame", reports on the destination with code,
// and then plays the destination itself.
func socks(code byte, destination func(net.Conn)) func(net.Conn) {
	return func(conn net.Conn) {
		message := make([]byte, 512)
		read := func() string { n, _ := conn.Read(message); return string(message[:n]) }
		read()
		say(conn, "\x05\x02")
		if !strings.HasSuffix(read(), "sesame") {
			say(conn, "\x01\x01")
			return
		}
		say(conn, "\x01\x00")
		read()
		_, _ = conn.Write([]byte{5, code, 0, 1, 0, 0, 0, 0, 0, 0})
		destination(conn)
	}
}

func TestWhoseFaultAProxysErrorIs(t *testing.T) {
	reset := func(conn net.Conn) { readRequest(conn); _ = conn.(*net.TCPConn).SetLinger(0) }
	for name, c := range map[string]struct {
		proxy, scheme string
		serve         func(net.Conn)
		want          Fault
	}{
		"SOCKS delivers":                 {"socks5://pombo:sesame@", "http", socks(0, answer(ok)), NoFault},
		"SOCKS refuses the password":     {"socks5://pombo:wrong@", "https", socks(0, hang), Ours},
		"SOCKS wants a password":         {"socks5://", "https", func(conn net.Conn) { say(conn, "\x05\xff"); hang(conn) }, Ours},
		"SOCKS hangs up":                 {"socks5://", "https", func(net.Conn) {}, Ours},
		"SOCKS is silent":                {"socks5://", "https", hang, Ours},
		"SOCKS finds the endpoint down":  {"socks5://pombo:sesame@", "https", socks(5, hang), Unreachable},
		"the endpoint resets the tunnel": {"socks5://pombo:sesame@", "http", socks(0, reset), Unreachable},
		"HTTP hangs up":                  {"http://", "https", func(net.Conn) {}, Ours},
		"HTTP limits us":                 {"http://", "https", answer("HTTP/1.1 429 Slow\r\n\r\n"), Ours},
		"HTTP finds the endpoint down":   {"http://", "https", answer("HTTP/1.1 502 Bad\r\n\r\n"), Unreachable},
		"HTTPS does not speak TLS":       {"https://", "http", func(conn net.Conn) { say(conn, ok) }, Ours},
		"HTTPS is silent":                {"https://", "https", hang, Ours},
	} {
		t.Run(name, func(t *testing.T) {
			address := listen(t, c.serve)
			sender, request := newSender(t), requestTo(t, c.scheme+"://"+listen(t, func(net.Conn) { t.Error("the proxy was passed by") }))
			sender.config.Proxy = parse(t, c.proxy+address)
			if strings.HasSuffix(name, "silent") {
				request.Timeout = 300 * time.Millisecond
			}
			if reply := sender.Post(t.Context(), request); reply.Fault != c.want || strings.Contains(reply.Error, address) {
				t.Errorf("got %+v, want fault %d without the proxy's address", reply, c.want)
			}
		})
	}
}

package outbound

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/testservers"
)

const ok = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"

var noNameServer = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
	return nil, errors.New("this test has no name server")
}}

func parse(t testing.TB, text string) *url.URL {
	parsed, err := url.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func newSender(t testing.TB) *Sender {
	sender := NewSender(Config{Guard: Guard{Allow: networks(t, "127.0.0.1")}, Resolver: noNameServer})
	t.Cleanup(sender.Close)
	return sender
}

func requestTo(t testing.TB, target string) Request {
	return Request{Tenant: "acme", Owner: "sub_1", URL: parse(t, target), Body: []byte("{}"), Timeout: time.Minute, KeepBody: true}
}

func post(t *testing.T, config Config, target string) Reply {
	config.Resolver = noNameServer
	sender := NewSender(config)
	defer sender.Close()
	return sender.Post(t.Context(), requestTo(t, target))
}

// wantReply requires these statuses on record, in order. A fault's is 0.
func wantReply(t testing.TB, reply Reply, statuses ...int) {
	t.Helper()
	var got []int
	for _, r := range append(reply.Earlier, reply) {
		if got = append(got, r.Status); r.Started.IsZero() {
			t.Errorf("%+v has no time", r)
		}
	}
	if !slices.Equal(got, statuses) {
		t.Errorf("got %+v, want %v", reply, statuses)
	}
}

func wantFault(t *testing.T, reply Reply, fault Fault, text string) {
	t.Helper()
	if reply.Fault != fault || !strings.Contains(reply.Error, text) {
		t.Errorf("got %+v, want fault %d with %q", reply, fault, text)
	}
}

func eventually(t *testing.T, what string, fact func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !fact(); <-time.After(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never saw %s", what)
		}
	}
}

// listen serves each connection by hand, closes it afterwards, and returns the address.
func listen(t *testing.T, serve func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				defer context.AfterFunc(t.Context(), func() { conn.Close() })()
				serve(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

// readRequest reports whether a whole request came.
func readRequest(conn io.Reader) bool {
	request, err := http.ReadRequest(bufio.NewReader(conn))
	if err == nil {
		_, err = io.Copy(io.Discard, request.Body)
	}
	return err == nil
}

func say(w io.Writer, text string) { _, _ = io.WriteString(w, text) }

func answer(response string) func(net.Conn) {
	return func(conn net.Conn) {
		if readRequest(conn) {
			say(conn, response)
		}
	}
}

// A site is an https endpoint with a private authority.
type site struct {
	url                    string
	authority, certificate *testservers.Certificate
}

func newSite(t testing.TB) *site {
	authority := testservers.Authority(t)
	return &site{authority: authority, certificate: authority.Issue(t, "127.0.0.1")}
}

func (s *site) config(protocols ...string) *tls.Config {
	return &tls.Config{Certificates: []tls.Certificate{s.certificate.Pair}, ClientCAs: s.authority.Pool(), NextProtos: protocols}
}

func (s *site) request(t testing.TB) Request {
	request := requestTo(t, s.url)
	request.TLS.CA = s.authority.PEM
	return request
}

func (s *site) requestAs(t testing.TB, name string) Request {
	request, client := s.request(t), s.authority.Issue(t, name)
	request.TLS.Cert, request.TLS.Key = client.PEM, client.KeyPEM
	return request
}

func serveTLS(t testing.TB, http2 bool, adjust func(*tls.Config), handler http.HandlerFunc) *site {
	s, server := newSite(t), httptest.NewUnstartedServer(handler)
	server.EnableHTTP2, server.TLS, server.Config.ErrorLog = http2, s.config(), log.New(io.Discard, "", 0)
	if adjust != nil {
		adjust(server.TLS)
	}
	server.StartTLS()
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// curl returns the status that curl gets with its defaults, or 0.
func curl(t *testing.T, target string, args ...string) int {
	args = append([]string{"-q", "-s", "--noproxy", "*", "-m", "30", "-o", t.TempDir() + "/body", "-w", "%{http_code}", "-d", "{}", target}, args...)
	printed, _ := exec.Command(testservers.Require(t, "curl"), args...).Output()
	status, _ := strconv.Atoi(cmp.Or(string(printed), "0"))
	return status
}

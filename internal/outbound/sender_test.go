package outbound

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

func TestARefusedAddressGetsNoConnection(t *testing.T) {
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	defer server.Close()

	refused := post(t, Config{Guard: Guard{AllowHTTP: true}}, server.URL)
	allowed := post(t, Config{Guard: Guard{Allow: networks(t, "127.0.0.1")}}, server.URL)
	if refused.Fault != Refused || allowed.Status != http.StatusNotFound || connections.Load() != 1 {
		t.Fatalf("got %+v, then %+v, over %d connections", refused, allowed, connections.Load())
	}
}

func TestAnEchoOfTheRequestStaysOutOfTheError(t *testing.T) {
	for _, before := range []string{"", "POST ", "HTTP/1.1 ", "HTTP/1.1 200 OK\r\n", "HTTP/1.1 200 OK\r\n ", "HTTP/1.1 200 OK\r\nX: \x00"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			_, _ = io.WriteString(conn, before+r.RequestURI+"\r\n\r\n")
		}))
		reply := post(t, Config{Guard: Guard{Allow: networks(t, "127.0.0.1")}}, server.URL+"/?token=sesame")
		understood := strings.Contains(before, "200")
		if server.Close(); (reply.Status == 200) != understood || strings.Contains(reply.Error, "malformed") == understood || strings.Contains(reply.Error, "sesame") {
			t.Errorf("after %q: got %+v", before, reply)
		}
	}
}

func TestWhoseFaultAnErrorIs(t *testing.T) {
	dial := func(address net.IP, cause error) error {
		return &net.OpError{Op: "dial", Addr: &net.TCPAddr{IP: address}, Err: os.NewSyscallError("connect", cause)}
	}
	v4, v6 := net.IPv4(127, 0, 0, 1), net.IPv6loopback
	for cause, want := range map[error]Fault{
		dial(v4, syscall.ECONNREFUSED): Unreachable, dial(v4, syscall.EMFILE): Ours,
		dial(v4, syscall.EADDRNOTAVAIL): Ours, dial(v6, syscall.EADDRNOTAVAIL): Unreachable,
		dial(v4, os.ErrDeadlineExceeded): TimedOut, context.DeadlineExceeded: TimedOut,
		&net.OpError{Op: "proxyconnect", Err: errProxySilent}: Ours,
		&net.DNSError{Err: "no such host", IsNotFound: true}:  Unreachable,
	} {
		if got := failure(cause, time.Second); got.Fault != want || got.Error == "" {
			t.Errorf("%v: got %+v, want fault %d", cause, got, want)
		}
	}
}

func TestHeadersAreSentAsGiven(t *testing.T) {
	heads := make(chan string, 1)
	address := listen(t, func(conn net.Conn) {
		var seen strings.Builder
		readRequest(io.TeeReader(conn, &seen))
		heads <- seen.String()
		say(conn, ok)
	})
	for want, header := range map[string]http.Header{
		"User-Agent: pombo|Accept: */*|X-API-KEY: a|api_key: b": {"X-API-KEY": {"a"}, "api_key": {"b"}, "User-Agent": {"pombo"}},
		"accept: text/xml|user-agent: mine":                     {"accept": {"text/xml"}, "user-agent": {"mine"}},
	} {
		request, given := requestTo(t, "http://"+address), len(header)
		request.Header = header
		wantReply(t, newSender(t).Post(t.Context(), request), 200)
		lines := strings.Split(<-heads, "\r\n")
		if got := strings.Join(lines[1:len(lines)-2], "|"); strings.Replace(got, "Content-Length: 2|", "", 1) != "Host: "+address+"|"+want || len(header) != given {
			t.Errorf("got %s, want %s, and the map as it was: %v", got, want, header)
		}
	}
}

func TestASlowBodyDoesNotHoldUpItsStatus(t *testing.T) {
	for _, http2 := range []bool{false, true} {
		s := serveTLS(t, http2, nil, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			w.WriteHeader(http.StatusBadGateway)
			say(w, "the start")
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		})
		request := s.request(t)
		request.Timeout = time.Hour
		if reply := newSender(t).Post(t.Context(), request); reply.Status != 502 || reply.Body != "the start" {
			t.Errorf("got %+v", reply)
		}
	}
}

func TestRetryAfterAsLanguagesPrintIt(t *testing.T) {
	now := time.Date(2027, 1, 5, 10, 0, 0, 0, time.UTC)
	for want, values := range map[time.Duration][]string{
		2 * time.Minute: {
			"120", "120.0", " 120. ", "1.2e+02", "2m0s", "1799143320", "1799143320000",
			"Tue, 05 Jan 2027 10:02:00 GMT", "Tuesday, 05-Jan-27 10:02:00 GMT", "Tue Jan  5 10:02:00 2027", // HTTP
			"Tue, 5 Jan 2027 10:02:00 GMT", "Tue, 5 Jan 2027 11:02:00 +0100", "Tue Jan 05 05:02:00 EST 2027", // Java
			"2027-01-05T10:02Z", "2027-01-05T11:02+01:00[Europe/Paris]", "2027-01-05 10:02:00.0",
			"Tue, 05 Jan 2027 10:02:00 -0000", "2027-01-05 10:02:00+00:00", "2027-01-05T10:02:00.000000", // Python
			"Tue, 05 Jan 2027 10:02:00 UTC", "2027-01-05 15:32:00 +0530 IST m=+120.01", "2027-01-05 07:02:00 -0300 -03", // Go
			"2027-01-05 10:02:00 UTC", "2027-01-05 06:32:00 -0330", "Tue, 05 Jan 2027 11:02:00.000000000 CET +01:00", // Ruby
			"2027-01-05T10:02:00.000Z", "Tue Jan 05 2027 02:02:00 GMT-0800 (Pacific Standard Time)", // JavaScript
			"2027-01-05 12:02:00+02", "2027-01-05 15:32:00+05:30", "Tue Jan 05 10:02:00 2027 UTC", // PostgreSQL
		},
		500 * time.Millisecond:    {"0.5", ".5", "2027-01-05T10:00:00.5Z"},
		(1<<31 - 1) * time.Second: {"99999999999999999999", "1e999"},
		0:                         {"", "0", "-5", "NaN", "Inf", "soon", "0x10", "2027-01-05", "Tue, 05 Jan 2027 09:00:00 GMT", "Tue Jan 05 15:32:00 IST 2027"},
	} {
		for _, value := range values {
			if got := (Reply{RetryAfter: value}).Wait(now); got != want {
				t.Errorf("%q: got %v, want %v", value, got, want)
			}
		}
	}
}

func TestTheHostHeaderLeavesOutADefaultPort(t *testing.T) {
	p := &pool{sender: newSender(t)}
	for target, want := range map[string]string{
		"https://a.test:443": "a.test", "http://[::1]:80": "[::1]", "https://a.test:80": "a.test:80", "https://a.test.:8443": "a.test.:8443",
	} {
		if got := (&try{pool: p, request: new(requestTo(t, target))}).newPost().Host; got != want {
			t.Errorf("%s: got %s, want %s", target, got, want)
		}
	}
}

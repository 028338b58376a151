package outbound

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestResponsesAsServersWriteThem(t *testing.T) {
	const status, body = "HTTP/1.1 200 OK\r\n", "Content-Length: 2\r\n\r\nhi"
	for name, response := range map[string]string{
		"HTTP/1.0":                   "HTTP/1.0 200 OK\r\n\r\nhi",
		"no reason":                  "HTTP/1.1 200\r\n" + body,
		"spaces before the status":   "HTTP/1.1  200 OK\r\n" + body,
		"HTTP/2 as the version":      "HTTP/2 200\r\n" + body,
		"bare line feeds":            "HTTP/1.1 200 OK\nContent-Length: 2\n\nhi",
		"interim responses":          "HTTP/1.1 100 Continue\r\n\r\n" + strings.Repeat("HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n", 20) + status + body,
		"a space in a name":          status + "X Powered By: PHP\r\nX-A : b\r\n" + body,
		"a name that is not ASCII":   status + "X-Größe: 1\r\n" + body,
		"no name":                    status + ": 1\r\n" + body,
		"no colon":                   status + "Status 200\r\n" + body,
		"a control character":        status + "X-A: a\x01b\r\n" + body,
		"a folded line":              status + "X-A: a\r\n b\r\n" + body,
		"a header of 90 KB":          status + "Set-Cookie: " + strings.Repeat("a", 90_000) + "\r\n" + body,
		"two lengths":                status + "Content-Length: 5\r\n" + body,
		"a list of lengths":          status + "Content-Length: 2, 2\r\n\r\nhi",
		"a body cut short":           status + "Content-Length: 20\r\n\r\nhi",
		"bytes after the body":       status + body + "\r\nmore",
		"the identity encoding":      status + "Transfer-Encoding: identity\r\n" + body,
		"chunked twice":              status + "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n",
		"chunked, with a length":     status + "Transfer-Encoding: Chunked\r\nContent-Length: 9\r\n\r\n2\r\nhi\r\n0\r\n\r\n",
		"a trailer that is reserved": status + "Transfer-Encoding: chunked\r\nTrailer: Content-Length\r\n\r\n2\r\nhi\r\n0\r\n\r\n",
		"no end to the headers":      status + "Server: tiny\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			target := "http://" + listen(t, answer(response))
			reply := newSender(t).Post(t.Context(), requestTo(t, target))
			if wantReply(t, reply, 200); reply.Body != "hi" && strings.Contains(response, "hi") {
				t.Errorf("got the body %q", reply.Body)
			}
			if got := curl(t, target); got != 200 {
				t.Logf("this curl is stricter, and gets %d", got)
			}
		})
	}
}

func TestWhatIsNoResponse(t *testing.T) {
	for response, want := range map[string]string{
		"": "closed before a response", "HTTP/1.1 100 Continue\r\n\r\n": "closed before a response",
		"OK\n": "malformed", "HTTP/1.1 20 OK\r\n\r\n": "malformed", "HTTP/1.1 2000\r\n\r\n": "malformed",
		"HTTP/1.1 200 OK\r\nA: " + strings.Repeat("a", 400_000): "larger than",
		strings.Repeat("HTTP/1.1 103 Hints\r\n\r\n", 20_000):    "larger than",
	} {
		wantFault(t, newSender(t).Post(t.Context(), requestTo(t, "http://"+listen(t, answer(response)))), Unreachable, want)
	}
}

func TestHeadersThatStallAreATimeout(t *testing.T) {
	request := requestTo(t, "http://"+listen(t, func(conn net.Conn) {
		answer("HTTP/1.1 200 OK\r\n")(conn)
		hang(conn)
	}))
	request.Timeout = 200 * time.Millisecond
	wantFault(t, newSender(t).Post(t.Context(), request), TimedOut, "timeout")
}

func TestNothingIsSentOnceTheContextHasEnded(t *testing.T) {
	var read atomic.Int32
	sender, request := newSender(t), requestTo(t, "http://"+listen(t, func(conn net.Conn) {
		for readRequest(conn) {
			read.Add(1)
			say(conn, ok)
		}
	}))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for range 20 {
		wantReply(t, sender.Post(t.Context(), request), 200)
		wantFault(t, sender.Post(ended, request), Unreachable, "canceled")
	}
	if read.Load() != 20 {
		t.Errorf("%d requests were read, want 20", read.Load())
	}
}

func FuzzAResponse(f *testing.F) {
	f.Add("HTTP/1.1 302 Found\r\nlocation : /a\x00b\r\nRetry-After: 1\r\nContent-Length: -1\r\n\r\n")
	f.Add("\r\nHTTP/1.0 204\nTransfer-Encoding: gzip, chunked\nConnection: keep-alive\n\n")
	f.Add("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\nA: b\r\n\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		in := bufio.NewReader(strings.NewReader(text))
		h, err := readHead(in)
		if err != nil {
			return
		}
		length, _ := io.Copy(io.Discard, h.body(in))
		switch {
		case h.status < 101 || h.status > 999, strings.ContainsAny(h.location+h.retryAfter, "\r\n\x00"):
			t.Errorf("got %+v", h)
		case h.length != unknownLength && length > h.length:
			t.Errorf("%+v has a body of %d bytes", h, length)
		case h.length == unknownLength && !h.chunked && !h.closing:
			t.Errorf("%+v leaves its connection open, though nothing else ends its body", h)
		}
	})
}

func TestAnAnswerBeforeTheBodyIsRead(t *testing.T) {
	const size = 16 << 20 // more than the sockets' buffers hold
	t.Run("and then it closes", func(t *testing.T) {
		request := requestTo(t, "http://"+listen(t, func(conn net.Conn) {
			_, _ = http.ReadRequest(bufio.NewReader(conn))
			say(conn, "HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n")
		}))
		request.Body = make([]byte, size)
		for range 20 {
			wantReply(t, newSender(t).Post(t.Context(), request), 413)
		}
	})
	for name, response := range map[string]string{"and then it does nothing": "HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n", "or no answer at all": ""} {
		t.Run(name, func(t *testing.T) {
			request := requestTo(t, "http://"+listen(t, func(conn net.Conn) {
				say(conn, response)
				<-t.Context().Done()
			}))
			if request.Body = make([]byte, size); response != "" {
				wantReply(t, newSender(t).Post(t.Context(), request), 413)
			} else {
				request.Timeout = 50 * time.Millisecond
				wantFault(t, newSender(t).Post(t.Context(), request), TimedOut, "timeout")
			}
		})
	}
	for name, http2 := range map[string]bool{"and then it reads": false, "and then it reads, over HTTP/2": true} {
		t.Run(name, func(t *testing.T) {
			read := make(chan int64, 1)
			request := serveTLS(t, http2, nil, func(w http.ResponseWriter, r *http.Request) {
				_ = http.NewResponseController(w).EnableFullDuplex()
				w.Header().Set("Content-Length", "0")
				w.(http.Flusher).Flush()
				n, _ := io.Copy(io.Discard, r.Body)
				read <- n
			}).request(t)
			request.Body = make([]byte, size)
			if wantReply(t, newSender(t).Post(t.Context(), request), 200); <-read != size {
				t.Error("the body was cut off")
			}
		})
	}
}

func TestARequestThatMayHaveBeenReadIsOnRecord(t *testing.T) {
	for name, c := range map[string]struct {
		second string
		want   int
	}{
		"dropped":     {"", 0},
		"misdirected": {"HTTP/1.1 421 Misdirected\r\nContent-Length: 0\r\n\r\n", 421},
		"timed out":   {"HTTP/1.1 408 Timeout\r\nConnection: close\r\n\r\n", 408},
	} {
		t.Run(name, func(t *testing.T) {
			var read atomic.Int32
			sender, request := newSender(t), requestTo(t, "http://"+listen(t, func(conn net.Conn) {
				for _, response := range []string{ok, c.second} {
					if readRequest(conn) {
						read.Add(1)
						say(conn, response)
					}
				}
			}))
			request.Header = http.Header{"Idempotency-Key": {"a"}} // which some clients take as leave to resend unseen
			wantReply(t, sender.Post(t.Context(), request), 200)
			if wantReply(t, sender.Post(t.Context(), request), c.want, 200); read.Load() != 3 {
				t.Errorf("%d requests were read", read.Load())
			}
		})
	}
}

func TestAClosedIdleConnectionCostsNothing(t *testing.T) {
	closed := make(chan struct{}, 1)
	sender, request := newSender(t), requestTo(t, "http://"+listen(t, func(conn net.Conn) {
		answer(ok)(conn)
		conn.Close()
		closed <- struct{}{}
	}))
	for range 200 {
		reply := sender.Post(t.Context(), request)
		if <-closed; reply.Status != 200 || len(reply.Earlier) > 0 && runtime.GOOS == "linux" {
			t.Fatalf("got %+v", reply)
		}
	}
}

func TestAServerThatAnswersAsSoonAsItAccepts(t *testing.T) {
	read := make(chan bool)
	for response, want := range map[string]int{"HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n": 200, "HTTP/1.0 503 Busy\r\n\r\n": 503} {
		sender, request := newSender(t), requestTo(t, "http://"+listen(t, func(conn net.Conn) {
			say(conn, response)
			whole := readRequest(conn)
			conn.Close()
			read <- whole
		}))
		for range 200 {
			if wantReply(t, sender.Post(t.Context(), request), want); !<-read {
				t.Fatal("the request was cut off")
			}
		}
	}
}

package outbound

import (
	"crypto/tls"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestAConnectionIsUsedAgainOnlyIfItsResponseEndedCleanly(t *testing.T) {
	const status, chunked = "HTTP/1.1 200 OK\r\n", "Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n"
	for name, c := range map[string]struct {
		response string
		kept     bool
	}{
		"no body":                    {ok, true},
		"a length":                   {status + "Content-Length: 2\r\n\r\nhi", true},
		"more than is stored":        {status + "Content-Length: 20000\r\n\r\n" + strings.Repeat("a", 20_000), true},
		"chunks":                     {status + chunked + "\r\n", true},
		"chunks and a trailer":       {status + chunked + "Checksum: 1\r\n\r\n", true},
		"HTTP/1.0 that keeps alive":  {"HTTP/1.0 200 OK\r\nConnection: keep-alive\r\nContent-Length: 0\r\n\r\n", true},
		"HTTP/1.0":                   {"HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n", false},
		"a wish to close":            {status + "Connection: close\r\nContent-Length: 0\r\n\r\n", false},
		"more than is worth reading": {status + "Content-Length: 100000\r\n\r\n" + strings.Repeat("a", 100_000), false},
		"a second response":          {status + chunked + "\r\nHTTP/1.1 500 Again\r\n\r\n", false},
		"a broken chunk":             {status + "Transfer-Encoding: chunked\r\n\r\nhi\r\n", false},
		"a body that never ends":     {status + "Content-Length: 9\r\n\r\nhi", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var connections atomic.Int32
			sender, request := newSender(t), requestTo(t, "http://"+listen(t, func(conn net.Conn) {
				for connections.Add(1); readRequest(conn); {
					say(conn, c.response)
				}
			}))
			for range 2 {
				wantReply(t, sender.Post(t.Context(), request), 200)
			}
			if kept := connections.Load() == 1; kept != c.kept {
				t.Errorf("two requests took %d connections", connections.Load())
			}
		})
	}
}

func TestAnIdleConnectionThatSpeaksOrExpiresIsClosed(t *testing.T) {
	for name, disturb := range map[string]func(*pool, net.Conn){
		"it speaks":  func(_ *pool, server net.Conn) { say(server, "HTTP/1.1 408 Timeout\r\n\r\n") },
		"it expires": func(p *pool, _ net.Conn) { p.idle.conns[0].expiry.Reset(0) },
	} {
		t.Run(name, func(t *testing.T) {
			accepted, closed := make(chan net.Conn, 2), make(chan struct{}, 2)
			sender, request := newSender(t), requestTo(t, "http://"+listen(t, func(conn net.Conn) {
				accepted <- conn
				keepAnswering(conn)
				closed <- struct{}{}
			}))
			wantReply(t, sender.Post(t.Context(), request), 200)
			p, _ := sender.poolFor(request)
			disturb(p, <-accepted)
			<-closed
			wantReply(t, sender.Post(t.Context(), request), 200)
		})
	}
}

func TestATLSServerThatServesOneConnectionAtATime(t *testing.T) {
	for name, known := range map[string]bool{"in the first burst": false, "once it is known to speak HTTP/1": true} {
		t.Run(name, func(t *testing.T) {
			var connections atomic.Int32
			site, second := newSite(t), make(chan struct{})
			site.url = "https://" + listen(t, func(conn net.Conn) {
				switch connections.Add(1) {
				case 1:
					<-second
					keepAnswering(tls.Server(conn, site.config()))
				case 2:
					close(second)
				}
				hang(conn)
			})
			sender, request := newSender(t), site.request(t)
			if p, _ := sender.poolFor(request); known {
				p.adopt(overHTTP1)
			}
			var senders sync.WaitGroup
			for range 2 {
				senders.Go(func() { wantReply(t, sender.Post(t.Context(), request), 200) })
			}
			senders.Wait()
		})
	}
}

func TestManyRequestsEachGetTheirOwnResponse(t *testing.T) {
	request := serveTLS(t, false, nil, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.Header.Get("Mark"), "xxx") {
			w.Header().Set("Connection", "close")
		}
		say(w, r.Header.Get("Mark"))
	}).request(t)
	sender := newSender(t)
	var senders sync.WaitGroup
	for _, letter := range "abcdefghijklmnop" {
		senders.Go(func() {
			for i := range 50 {
				mark, own := strings.Repeat(string(letter), i)+strings.Repeat("x", i%4), request
				own.Header = http.Header{"Mark": {mark}}
				if reply := sender.Post(t.Context(), own); reply.Body != mark || reply.Status != 200 || len(reply.Earlier) > 0 {
					t.Errorf("%s got %+v", mark, reply)
				}
			}
		})
	}
	senders.Wait()
}

package outbound

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/net/http2"

	"github.com/pombo/pombo/internal/testservers"
)

// serveFrames calls respond for each whole HTTP/2 request, and answers 200 over HTTP/1.1.
func serveFrames(t *testing.T, respond func(f *http2.Framer, stream uint32)) *site {
	s := newSite(t)
	s.url = "https://" + listen(t, func(raw net.Conn) {
		conn := tls.Server(raw, s.config("h2", "http/1.1"))
		if _ = conn.Handshake(); conn.ConnectionState().NegotiatedProtocol != "h2" {
			for readRequest(conn) {
				say(conn, ok)
			}
			return
		}
		_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
		framer := http2.NewFramer(conn, conn)
		_ = framer.WriteSettings()
		for frame, err := framer.ReadFrame(); err == nil; frame, err = framer.ReadFrame() {
			if data, is := frame.(*http2.DataFrame); is && data.StreamEnded() {
				respond(framer, data.StreamID)
			}
		}
	})
	return s
}

func accept(f *http2.Framer, stream uint32) {
	const status200 = 0x88 // in HPACK's static table
	_ = f.WriteHeaders(http2.HeadersFrameParam{StreamID: stream, BlockFragment: []byte{status200}, EndHeaders: true, EndStream: true})
}

func resetWith(code http2.ErrCode) func(*http2.Framer, uint32) {
	return func(f *http2.Framer, stream uint32) { _ = f.WriteRSTStream(stream, code) }
}

func goAwayWith(code http2.ErrCode) func(*http2.Framer, uint32) {
	return func(f *http2.Framer, stream uint32) { _ = f.WriteGoAway(max(stream, 2)-2, code, nil) }
}

func TestAServerThatDemandsHTTP1(t *testing.T) {
	for _, demand := range []func(*http2.Framer, uint32){resetWith(http2.ErrCodeHTTP11Required), goAwayWith(http2.ErrCodeHTTP11Required)} {
		var demands atomic.Int32
		sender, request := newSender(t), serveFrames(t, func(f *http2.Framer, stream uint32) {
			demands.Add(1)
			demand(f, stream)
		}).request(t)
		for range 3 {
			wantReply(t, sender.Post(t.Context(), request), 200)
		}
		if demands.Load() != 1 {
			t.Errorf("HTTP/2 was tried %d times", demands.Load())
		}
	}
}

func TestOnlyAStreamThatWasTurnedAwayIsResent(t *testing.T) {
	for name, c := range map[string]struct {
		refuse func(*http2.Framer, uint32)
		times  int32
		want   int
		sent   int32
	}{
		"refused":          {resetWith(http2.ErrCodeRefusedStream), 3, 200, 4},
		"always refused":   {resetWith(http2.ErrCodeRefusedStream), 100, 0, mostSends},
		"GOAWAY":           {goAwayWith(http2.ErrCodeNo), 3, 200, 4},
		"an angry GOAWAY":  {goAwayWith(http2.ErrCodeEnhanceYourCalm), 3, 200, 4},
		"a protocol error": {resetWith(http2.ErrCodeProtocol), 1, 0, 1},
		"a crash":          {resetWith(http2.ErrCodeInternal), 1, 0, 1},
	} {
		t.Run(name, func(t *testing.T) {
			var sent atomic.Int32
			sent.Store(-1) // The first request only opens the connection.
			sender, request := newSender(t), serveFrames(t, func(f *http2.Framer, stream uint32) {
				if n := sent.Add(1); n > 0 && n <= c.times {
					c.refuse(f, stream)
				} else {
					accept(f, stream)
				}
			}).request(t)
			wantReply(t, sender.Post(t.Context(), request), 200)
			reply := sender.Post(t.Context(), request)
			if c.want == 0 {
				wantFault(t, reply, Unreachable, "ended the HTTP/2 request with ")
			}
			if wantReply(t, reply, c.want); sent.Load() != c.sent {
				t.Errorf("it was sent %d times, want %d", sent.Load(), c.sent)
			}
		})
	}
}

func TestNginxEndingAConnectionEveryFiveRequests(t *testing.T) {
	var read, recorded atomic.Int32
	behind := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { read.Add(1) }))
	defer behind.Close()
	s := newSite(t)
	s.url = testservers.Nginx(t, s.certificate, "keepalive_requests 5; location / { proxy_pass "+behind.URL+"; }")
	sender, request := newSender(t), s.request(t)
	var senders sync.WaitGroup
	for range 16 {
		senders.Go(func() {
			for range 125 {
				reply := sender.Post(t.Context(), request)
				recorded.Add(1 + int32(len(reply.Earlier)))
				wantReply(t, reply, 200)
			}
		})
	}
	if senders.Wait(); read.Load() != recorded.Load() {
		t.Errorf("%d requests were read, and %d are on record", read.Load(), recorded.Load())
	}
}

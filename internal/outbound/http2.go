package outbound

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync"
	"time"
)

// errNoHTTP2 ends a round trip that has sent nothing. The try goes on over HTTP/1.
var errNoHTTP2 = errors.New("the server does not offer HTTP/2")

// tryKey carries a try to the dial that net/http starts for it.
type tryKey struct{}

func newHTTP2Transport() *http.Transport {
	return &http.Transport{
		DialTLSContext:         dialHTTP2,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 15 * time.Second, PingTimeout: 5 * time.Second},
		MaxIdleConnsPerHost:    4096,
		IdleConnTimeout:        idleTimeout,
		MaxResponseHeaderBytes: 100 << 10,
		DisableCompression:     true,
	}
}

// dialHTTP2 gives up as soon as any dial of the pool has found HTTP/1, so that its try can take an idle connection.
func dialHTTP2(ctx context.Context, _, _ string) (net.Conn, error) {
	t, ended := ctx.Value(tryKey{}).(*try), make(chan dialed)
	go func() {
		conn, err := t.pool.dial(context.WithoutCancel(ctx), t)
		if err == nil && conn.(*tls.Conn).ConnectionState().NegotiatedProtocol != "h2" {
			t.pool.adopt(overHTTP1)
			t.offer(conn, nil)
			return
		}
		select {
		case ended <- dialed{conn, err}:
		case <-t.pool.leftHTTP2:
			if err == nil {
				conn.Close()
			}
			t.offer(nil, cmp.Or(err, errNoHTTP2))
		}
	}()
	select {
	case d := <-ended:
		return d.conn, d.err
	case <-t.pool.leftHTTP2:
		return nil, errNoHTTP2
	}
}

// overHTTP2 makes the try through net/http, which shares a connection between many requests.
// If the server turns out not to offer HTTP/2, it goes on over HTTP/1.
func (t *try) overHTTP2(ctx context.Context) error {
	transport := t.pool.http2
	if t.fresh {
		transport = newHTTP2Transport()
		transport.DisableKeepAlives = true
		defer transport.CloseIdleConnections()
	}
	t.dialing = newDialing()
	endUpload := sync.OnceFunc(func() { close(t.uploaded) })
	ctx = httptrace.WithClientTrace(context.WithValue(ctx, tryKey{}, t), &httptrace.ClientTrace{
		GotConn: func(info httptrace.GotConnInfo) {
			t.http2.Store(true)
			t.closedFirst.Store(false) // net/http may have given up another connection for this one
			t.use(socketUnder(info.Conn), info.Reused)
		},
		WroteHeaders:         func() { t.wrote.Store(true) },
		WroteRequest:         func(httptrace.WroteRequestInfo) { endUpload() },
		GotFirstResponseByte: func() { t.answered.Store(true) },
	})
	response, err := transport.RoundTrip(t.newPost().WithContext(ctx))
	if errors.Is(err, errNoHTTP2) {
		t.http2.Store(false) // in case net/http had first tried a connection that was closing
		t.closedFirst.Store(false)
		return t.overHTTP1(ctx)
	}
	if t.dialing.abandon(); err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		t.awaitUpload(uploadPatience)
	}
	t.read(head{
		status: response.StatusCode, length: response.ContentLength, closing: response.Close,
		location: response.Header.Get("Location"), retryAfter: response.Header.Get("Retry-After"),
	}, response.Body, response.Body)
	return nil
}

package outbound

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

// net/http writes an HTTP/1 request, and this file does the rest of the exchange. net/http's Transport
// is not used, because it refuses much that servers send, drops an answer that comes while it is
// writing, and makes a delivery take a sixth more CPU.

const refusalPatience = 50 * time.Millisecond // for the upload to end, once the server has refused it

// An http1Conn carries one request at a time. The try's goroutine writes it, and the connection's
// own reads the response, so an early answer or a closed connection is noticed at once.
type http1Conn struct {
	conn    net.Conn
	socket  *socket
	in      *bufio.Reader
	pool    *pool
	dialect dialect
	expiry  *time.Timer // closes it if it is idle by then

	next *exchange // whose response has not begun; the lock of pool.idle guards it
}

// An exchange is a try's turn on a connection.
type exchange struct {
	*try
	conn    *http1Conn
	unwatch func() bool // stops the end of the try's context from closing the connection
	cutOff  bool        // a write has failed
	done    chan error
}

func (t *try) newHTTP1Conn(conn net.Conn) *http1Conn {
	c := &http1Conn{conn: conn, socket: socketUnder(conn), in: bufio.NewReader(conn), pool: t.pool, dialect: max(t.dialect, overHTTP1)}
	c.expiry = time.AfterFunc(idleTimeout, func() { c.pool.idle.expire(c) })
	return c
}

func (t *try) overHTTP1(ctx context.Context) error {
	x := &exchange{try: t, done: make(chan error, 1)}
	if err := x.connect(ctx); err != nil {
		return err
	}
	x.unwatch = context.AfterFunc(ctx, func() { x.conn.socket.Close() })
	defer x.unwatch()
	err := errEvicted
	if !t.closedFirst.Load() {
		err = x.writeRequest()
	}
	if x.cutOff {
		err = nil // A server can answer and close before it has read the body. If it has not answered, the read fails too.
	} else if err != nil {
		x.conn.socket.Close()
	}
	close(t.uploaded)
	if err = cmp.Or(err, <-x.done); err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return nil
}

var writeBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 32<<10) }}

func (x *exchange) writeRequest() (err error) {
	out := writeBuffers.Get().(*bufio.Writer)
	defer writeBuffers.Put(out)
	defer out.Reset(nil)
	out.Reset(x)
	if post := x.newPost(); x.pool.forwardsByProxy() {
		authorizeForProxy(post.Header, x.pool.sender.config.Proxy)
		err = post.WriteProxy(out)
	} else {
		err = post.Write(out)
	}
	return cmp.Or(err, out.Flush())
}

func (x *exchange) Write(p []byte) (int, error) {
	n, err := x.conn.conn.Write(p)
	if x.cutOff = err != nil; n > 0 {
		x.wrote.Store(true)
	}
	return n, err
}

// listen reads responses until the connection is of no more use.
func (c *http1Conn) listen() {
	defer c.conn.Close()
	defer c.expiry.Stop()
	for reusable := true; reusable; {
		_, err := c.in.Peek(1)
		x := c.pool.idle.claim(c)
		if x == nil {
			return // The server has closed it, or has said something that answers nothing.
		}
		if err == nil {
			reusable, err = x.readResponse()
		} else {
			reusable = false
			x.noteSilence(err)
		}
		reusable = reusable && c.pool.idle.put(c)
		x.done <- err
	}
}

func (x *exchange) noteSilence(err error) {
	// A server's FIN acknowledges all that had reached it by then.
	if errors.Is(err, io.EOF) && x.reused.Load() && x.awaitUpload(refusalPatience) && (!x.wrote.Load() || x.conn.socket.hasUnacknowledged()) {
		x.closedFirst.Store(true)
	}
}

func (x *exchange) readResponse() (reusable bool, err error) {
	x.answered.Store(true)
	h, err := readHead(x.conn.in)
	if err != nil {
		return false, err
	}
	patience := refusalPatience
	if h.status/100 == 2 {
		patience = uploadPatience
	}
	sent := x.awaitUpload(patience) && !x.cutOff
	body := h.body(x.conn.in)
	whole := x.read(h, body, x.conn.socket) && x.conn.in.Buffered() == 0
	if rest, ok := body.(*io.LimitedReader); ok && rest.N > 0 {
		whole = false // The server closed the connection before the end of the body.
	}
	return sent && whole && !h.closing && !x.fresh && x.unwatch(), nil
}

package outbound

import (
	"bufio"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
)

// An http1Conn stands between net/http and an HTTP/1 server. It notes how far each request got, and
// hands on each response with a well-formed head, since net/http refuses much that servers send.
type http1Conn struct {
	net.Conn
	socket *socket
	in     *bufio.Reader

	writing atomic.Pointer[try] // whose first write is still to come
	reading atomic.Pointer[try] // whose response has not begun

	asked     chan struct{} // closed after the first write, or with the connection
	askedOnce sync.Once
	served    bool // a response has begun

	head     []byte // rewritten, and kept for its capacity
	unread   []byte // the part of head that net/http has yet to read
	bodyLeft int64  // or unknownLength
}

func newHTTP1Conn(conn net.Conn) *http1Conn {
	return &http1Conn{Conn: conn, socket: socketUnder(conn), in: bufio.NewReader(conn), asked: make(chan struct{})}
}

func (c *http1Conn) begin(t *try) {
	c.writing.Store(t)
	c.reading.Store(t)
}

// Write reports no error. A server may answer and close before it has read the body, and net/http
// would drop that answer for the failed write. If there is no answer, the read fails too.
func (c *http1Conn) Write(p []byte) (int, error) {
	t := c.writing.Swap(nil)
	if t != nil {
		t.wrote.Store(true) // first, because the try can end before the write returns
	}
	if n, err := c.Conn.Write(p); err != nil && n == 0 && t != nil {
		t.wrote.Store(false)
	}
	c.markAsked()
	return len(p), nil
}

func (c *http1Conn) Close() error {
	c.markAsked()
	return c.Conn.Close()
}

func (c *http1Conn) markAsked() { c.askedOnce.Do(func() { close(c.asked) }) }

func (c *http1Conn) Read(p []byte) (int, error) {
	if len(c.unread) == 0 {
		if err := c.awaitInput(); err != nil {
			return 0, err
		}
	}
	if len(c.unread) > 0 {
		n := copy(p, c.unread)
		c.unread = c.unread[n:]
		return n, nil
	}
	switch c.bodyLeft {
	case unknownLength:
		return c.in.Read(p)
	case 0:
		return 0, io.EOF // Nobody asked for these bytes, and net/http would copy them to the log.
	}
	n, err := c.in.Read(p[:min(int64(len(p)), c.bodyLeft)])
	c.bodyLeft -= int64(n)
	return n, err
}

// awaitInput waits for a byte, and reads the whole head if that byte begins a response.
func (c *http1Conn) awaitInput() error {
	_, err := c.in.Peek(1)
	early := false
	if err == nil && !c.served {
		// Some small servers answer as soon as they accept. net/http takes no answer before its request.
		early, c.served = c.reading.Load() == nil, true
		<-c.asked
	}
	t := c.reading.Swap(nil)
	if t == nil {
		return err
	}
	if err != nil {
		// A server's FIN acknowledges all that had reached it by then.
		if errors.Is(err, io.EOF) && t.reused.Load() && (!t.wrote.Load() || c.socket.hasUnacknowledged()) {
			t.closedFirst.Store(true)
		}
		return err
	}
	if early && t.reused.Load() {
		return io.EOF // It was said while the connection lay in the pool, so it answers nothing.
	}
	t.answered.Store(true)
	h, err := readHead(c.in)
	if err != nil {
		return err
	}
	if h.status/100 == 2 {
		t.awaitUpload()
	}
	c.head = h.appendTo(c.head[:0])
	c.unread, c.bodyLeft = c.head, h.length
	return nil
}

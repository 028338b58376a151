package outbound

import (
	"context"
	"net"
	"slices"
	"sync"
)

// idleConns are a pool's HTTP/1 connections that no try is using. The socket budget bounds their number.
type idleConns struct {
	mutex        sync.Mutex
	conns        []*http1Conn  // the latest is last, and is taken first so that a surplus expires
	leastDialect dialect       // connections of an earlier one are not kept
	freed        chan struct{} // tells a try that is waiting for its dial
}

// take gives an exchange an idle connection, if there is one.
func (i *idleConns) take(x *exchange) bool {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	last := len(i.conns) - 1
	if last < 0 {
		return false
	}
	x.conn = i.conns[last]
	x.conn.next, i.conns = x, slices.Delete(i.conns, last, last+1)
	x.use(x.conn.socket, true)
	return true
}

// put keeps a connection for another try, and reports whether it was wanted.
func (i *idleConns) put(c *http1Conn) bool {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	if c.dialect < i.leastDialect {
		return false
	}
	i.conns = append(i.conns, c)
	c.expiry.Reset(idleTimeout)
	select {
	case i.freed <- struct{}{}:
	default:
	}
	return true
}

// claim returns the exchange that a connection's input is for. If there is none, no later one gets the connection.
func (i *idleConns) claim(c *http1Conn) *exchange {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	x := c.next
	if c.next = nil; x == nil {
		i.remove(c)
	}
	return x
}

func (i *idleConns) expire(c *http1Conn) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	if i.remove(c) {
		go c.conn.Close() // TLS says goodbye first, which can block
	}
}

// closeBefore closes the connections of earlier dialects, and those that come back later.
func (i *idleConns) closeBefore(d dialect) {
	i.mutex.Lock()
	i.leastDialect = max(i.leastDialect, d)
	conns := slices.Clone(i.conns)
	i.mutex.Unlock()
	for _, c := range conns {
		if c.dialect < d {
			i.expire(c)
		}
	}
}

// remove is called with the lock held.
func (i *idleConns) remove(c *http1Conn) (found bool) {
	at := slices.Index(i.conns, c)
	if at >= 0 {
		i.conns = slices.Delete(i.conns, at, at+1)
	}
	return at >= 0
}

// A dialing is a connection that is being made for a try, which may stop waiting for it.
type dialing struct {
	ended     chan dialed
	abandoned chan struct{}
}

type dialed struct {
	conn net.Conn
	err  error
}

func newDialing() *dialing { return &dialing{make(chan dialed), make(chan struct{})} }

// abandon says that the try has no more use for the connection. It does nothing if there was no dial.
func (d *dialing) abandon() {
	if d != nil {
		close(d.abandoned)
	}
}

// offer passes the end of a try's dial to that try, or else leaves the connection for the next.
func (t *try) offer(conn net.Conn, err error) {
	select {
	case t.dialing.ended <- dialed{conn, err}:
	case <-t.dialing.abandoned:
		if err != nil {
			return
		}
		if c := t.newHTTP1Conn(conn); t.pool.idle.put(c) {
			c.listen()
		} else {
			conn.Close()
		}
	}
}

// connect gives the exchange an idle connection or a new one, whichever comes first. A
// server that serves one connection at a time would never finish a second handshake.
func (x *exchange) connect(ctx context.Context) error {
	defer func() { x.dialing.abandon() }()
	if err := ctx.Err(); err != nil {
		return err
	}
	idle, freed := &x.pool.idle, x.pool.idle.freed
	if x.fresh {
		freed = nil
	}
	if x.dialing == nil {
		if !x.fresh && idle.take(x) {
			return nil
		}
		x.dialing = newDialing()
		go func() { x.offer(x.pool.dial(context.WithoutCancel(ctx), x.try)) }()
	}
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-freed:
			if idle.take(x) {
				return nil
			}
		case d := <-x.dialing.ended:
			if d.err == nil {
				x.conn = x.newHTTP1Conn(d.conn)
				x.conn.next = x
				x.use(x.conn.socket, false)
				go x.conn.listen()
			}
			return d.err
		}
	}
}

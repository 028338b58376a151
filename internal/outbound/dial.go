package outbound

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync/atomic"
	"syscall"
)

// dial returns a connection that is ready for requests. A dial may outlive its try, so
// that the next can use it; it still ends at that try's deadline, or when its sockets are needed.
func (p *pool) dial(ctx context.Context, t *try) (net.Conn, error) {
	sockets := p.sender.sockets
	ctx, cancel := context.WithDeadline(ctx, t.deadline)
	defer cancel()
	claim, err := sockets.claim(&t.holder, cancel)
	if err != nil {
		return nil, err
	}

	var conn net.Conn
	if p.key.scheme == "https" {
		conn, err = p.connectTLS(ctx, t)
	} else {
		conn, err = p.connect(ctx, t)
	}
	if err == nil {
		if err = sockets.connected(claim, socketUnder(conn)); err != nil {
			socketUnder(conn).Close()
		}
	}
	if err != nil {
		sockets.release(claim)
		return nil, err
	}
	return conn, nil
}

func socketUnder(conn net.Conn) *socket {
	for {
		secure, ok := conn.(*tls.Conn)
		if !ok {
			return conn.(*socket)
		}
		conn = secure.NetConn()
	}
}

// connect returns a stream of bytes to the pool's address.
func (p *pool) connect(ctx context.Context, t *try) (net.Conn, error) {
	config := p.sender.config
	if config.Proxy != nil {
		return p.connectByProxy(ctx, t)
	}

	// Control sees the very address about to be connected to, so a name cannot
	// resolve one way for the check and another for the connection.
	var anyAllowed atomic.Bool
	dialer := net.Dialer{Resolver: config.Resolver, Control: func(_, resolved string, _ syscall.RawConn) error {
		target, _ := netip.ParseAddrPort(resolved)
		err := config.Guard.Check(p.key.tenant, p.key.scheme, target.Addr())
		if err == nil {
			anyAllowed.Store(true)
		}
		return err
	}}
	conn, err := dialer.DialContext(ctx, "tcp", p.address)
	switch {
	case errors.Is(err, ErrRefused) && anyAllowed.Load():
		return nil, fmt.Errorf("could not connect to %s", p.address) // only its first error is kept
	case err != nil:
		return nil, err
	}
	return &socket{Conn: conn}, nil
}

// dialNameServer closes a look-up's socket as soon as the look-up is abandoned. Go's resolver would
// keep it for seconds more, outside the budget.
func dialNameServer(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err == nil {
		context.AfterFunc(ctx, func() { conn.Close() })
	}
	return conn, err
}

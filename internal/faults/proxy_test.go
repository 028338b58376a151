package faults

import (
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pombo/pombo/internal/testkit"
)

// A proxy stands between pombo and one of the test's servers.
type proxy struct {
	addr string

	down        atomic.Bool
	connections sync.Map
	decide      atomic.Pointer[func(request []byte) interception]
}

// An interception is what a proxy does to a request. The zero one passes it on.
type interception struct {
	loseReply bool            // the connection closes once the server has answered
	holdFrom  int             // the request's bytes from here on wait
	holdUntil <-chan struct{} // nil if none do
}

// intercept has decide see each request from now on, unless it is nil.
func (p *proxy) intercept(decide func(request []byte) interception) { p.decide.Store(&decide) }

func newProxy(t testing.TB, server string) *proxy {
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	p := &proxy{addr: listener.Addr().String()}
	p.intercept(nil)
	t.Cleanup(func() {
		listener.Close()
		p.cut()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.connect(client, server)
		}
	}()
	return p
}

func (p *proxy) connect(client net.Conn, address string) {
	defer client.Close()
	if p.down.Load() {
		return
	}
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	p.connections.Store(client, nil)
	defer p.connections.Delete(client)
	var loseReply atomic.Bool
	go relay(server, client, func(request []byte) (rest []byte) {
		learnStatements(request)
		var what interception
		if decide := *p.decide.Load(); decide != nil {
			what = decide(request)
		}
		if what.loseReply {
			loseReply.Store(true)
		}
		if what.holdUntil != nil {
			_, _ = server.Write(request[:what.holdFrom]) // if it fails, so does the rest
			<-what.holdUntil
		}
		return request[what.holdFrom:]
	})
	relay(client, server, func(reply []byte) []byte {
		if loseReply.Load() {
			return nil
		}
		return reply
	})
}

// relay copies what pass leaves of each chunk, until a side closes or it leaves nothing, and then closes to.
func relay(to, from net.Conn, pass func([]byte) []byte) {
	defer to.Close()
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		rest := pass(buffer[:n])
		if _, err := to.Write(rest); err != nil || rest == nil {
			return
		}
	}
}

func (p *proxy) cut() {
	for client := range p.connections.Range {
		client.(net.Conn).Close()
	}
}

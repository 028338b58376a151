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

	flow        sync.RWMutex // held to stall
	down        atomic.Bool
	dropReplies atomic.Bool
	connections sync.Map
	watch       atomic.Pointer[func(request []byte)] // called before a request is passed on
}

func newProxy(t testing.TB, server string) *proxy {
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	p := &proxy{addr: listener.Addr().String()}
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
	go p.relay(server, client, func(request []byte) bool {
		if watch := p.watch.Load(); watch != nil {
			(*watch)(request)
		}
		return true
	})
	p.relay(client, server, func([]byte) bool { return !p.dropReplies.Load() })
}

// relay copies until a side closes or pass refuses a chunk, and then closes to.
func (p *proxy) relay(to, from net.Conn, pass func([]byte) bool) {
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil || !pass(buffer[:n]) {
			return
		}
		p.flow.RLock()
		_, err = to.Write(buffer[:n])
		p.flow.RUnlock()
		if err != nil {
			return
		}
	}
}

func (p *proxy) cut() {
	for client := range p.connections.Range {
		client.(net.Conn).Close()
	}
}

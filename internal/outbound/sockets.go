package outbound

import (
	"container/list"
	"errors"
	"net"
	"sync"
)

const (
	// A dial holds two sockets at most: it asks for a name's IPv4 and IPv6 addresses at once, and
	// then races the two families.
	socketsPerDial = 2
	mostIdle       = 4096
)

var (
	errNoSockets = errors.New("pombo has no socket to spare; raise its limit on open files")
	errEvicted   = errors.New("the connection was given up for another")
)

// socketLimit is a limit on open files, less a reserve for the API and the stores.
func socketLimit(openFiles uint64) int {
	files := int(min(openFiles, 1<<16))
	return max(files-max(files/4, min(files/2, 384)), socketsPerDial)
}

// A budget counts the sockets of every pool. Those that no try is using, which are idle connections
// and dials that have outlived their try, are closed when others need the room.
type budget struct {
	limit int

	mu     sync.Mutex
	taken  int
	unused list.List // of *claim, longest unused first
}

// A claim is a share of the budget: a dial's, and then its connection's.
type claim struct {
	sockets int // zero once it is evicted or released
	users   int
	unused  *list.Element
	abort   func()
	closed  chan struct{}
	once    sync.Once
}

// A holder is the one claim that a try is using.
type holder struct {
	claim   *claim
	settled bool // it has a connection or has finished, so it has no use for a dial
}

// claim makes room for a dial, which abort must stop.
func (b *budget) claim(h *holder, abort func()) (*claim, error) {
	var evicted []*claim
	b.mu.Lock()
	for b.taken+socketsPerDial > b.limit && b.unused.Len() > 0 {
		evicted = append(evicted, b.evict())
	}
	c, err := (*claim)(nil), errNoSockets
	if b.taken+socketsPerDial <= b.limit {
		c, err = &claim{sockets: socketsPerDial, abort: abort, closed: make(chan struct{})}, nil
		b.taken += c.sockets
		if c.unused = b.unused.PushBack(c); !h.settled {
			b.hold(h, c)
		}
	}
	b.mu.Unlock()
	for _, old := range evicted {
		<-old.closed
	}
	return c, err
}

// connected passes a dial's claim on to its connection.
func (b *budget) connected(c *claim, s *socket) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if c.sockets == 0 {
		return errEvicted
	}
	b.taken -= c.sockets - 1
	c.sockets, c.abort = 1, func() { s.Close() }
	s.budget, s.claim = b, c
	return nil
}

// use protects a connection from eviction, and reports whether it is still open.
func (b *budget) use(h *holder, c *claim) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	h.settled = true
	b.hold(h, c)
	return c.sockets > 0
}

func (b *budget) finish(h *holder) {
	b.mu.Lock()
	defer b.mu.Unlock()
	h.settled = true
	b.hold(h, nil)
	for b.unused.Len() > mostIdle {
		b.evict()
	}
}

// release returns a claim whose sockets are closed.
func (b *budget) release(c *claim) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.forget(c)
	c.once.Do(func() { close(c.closed) })
}

// The rest are called with the lock held.

func (b *budget) hold(h *holder, c *claim) {
	if c != nil {
		c.users++
		b.unlist(c)
	}
	if old := h.claim; old != nil {
		if old.users--; old.users == 0 && old.sockets > 0 {
			old.unused = b.unused.PushBack(old)
		}
	}
	h.claim = c
}

func (b *budget) evict() *claim {
	c := b.unused.Front().Value.(*claim)
	b.forget(c)
	go c.abort()
	return c
}

func (b *budget) forget(c *claim) {
	b.unlist(c)
	b.taken -= c.sockets
	c.sockets = 0
}

func (b *budget) unlist(c *claim) {
	if c.unused != nil {
		b.unused.Remove(c.unused)
		c.unused = nil
	}
}

// A socket is a TCP connection that returns its claim when it is closed.
type socket struct {
	net.Conn
	budget *budget
	claim  *claim // nil while it is being set up, when the claim is still its dial's
	heard  func() // if set, called once, when bytes next arrive
}

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if heard := s.heard; heard != nil && n > 0 {
		s.heard = nil
		heard()
	}
	return n, err
}

func (s *socket) Close() error {
	err := s.Conn.Close()
	if s.claim != nil {
		s.budget.release(s.claim)
	}
	return err
}

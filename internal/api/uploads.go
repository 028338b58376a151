package api

import (
	"io"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
)

const (
	uploadRoom   = 96 << 20 // for all the large bodies that a node works on at once
	roomPatience = 5 * time.Second
	roomPoll     = 5 * time.Millisecond
	// While other uploads wait for room, one that has sent nothing for this long is cut off.
	longestSilence = 500 * time.Millisecond
	slowestUpload  = 256 << 10 // bytes a second; a trickle counts as silence
)

// uploads bounds the memory of large bodies, which wait unread until there is room for them.
type uploads struct {
	mutex   sync.Mutex
	used    int64
	reading map[*upload]bool
	parsers chan struct{} // large bodies take turns on half of the cores, which leaves the rest to small ones
}

func newUploads() *uploads {
	return &uploads{reading: map[*upload]bool{}, parsers: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2))}
}

// An upload is a large body that has its room.
type upload struct {
	io.ReadCloser
	w        http.ResponseWriter
	started  time.Time
	lastRead atomic.Int64 // as the time since it started
	received atomic.Int64
}

func (u *upload) Read(into []byte) (int, error) {
	n, err := u.ReadCloser.Read(into)
	u.received.Add(int64(n))
	u.lastRead.Store(int64(time.Since(u.started)))
	return n, err
}

func (u *upload) isStalled() bool {
	paidUntil := time.Duration(u.received.Load()) * time.Second / slowestUpload
	return time.Since(u.started) > min(time.Duration(u.lastRead.Load()), paidUntil)+longestSilence
}

// take reserves room for a body only if the same amount stays free afterwards, so that large bodies never
// shut out smaller ones. If there is no room, it cuts off the uploads that have stalled.
func (p *uploads) take(u *upload, size int64) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.used+2*size <= uploadRoom {
		p.used, p.reading[u], u.started = p.used+size, true, time.Now()
		return true
	}
	for other := range p.reading {
		if other.isStalled() {
			_ = http.NewResponseController(other.w).SetReadDeadline(time.Now()) // its read fails, and it answers 408
		}
	}
	return false
}

func (p *uploads) locked(work func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	work()
}

// receive decodes a body that may be large. The caller must release it, even after an error.
func (a *api) receive(c *call, target any, limit int) (release func(), err error) {
	size, p := c.ContentLength, a.uploads
	if size < 0 {
		size = int64(limit)
	}
	if size <= smallBody || size > int64(limit) {
		return func() {}, c.decode(target, limit, input.Payload)
	}
	u := &upload{ReadCloser: c.Body, w: c.w}
	for giveUp := time.Now().Add(roomPatience); !p.take(u, size); time.Sleep(roomPoll) {
		if time.Now().After(giveUp) || c.Context().Err() != nil {
			return func() {}, problem.Later(http.StatusServiceUnavailable, time.Second, "this node is busy with other large requests; repeat this one shortly")
		}
	}
	c.Body = u
	c.body, err = c.read(limit)
	p.locked(func() { delete(p.reading, u) })
	if err == nil {
		p.parsers <- struct{}{}
		err = c.decodeBody(target, input.Payload)
		<-p.parsers
	}
	return func() { p.locked(func() { p.used -= size }) }, err
}

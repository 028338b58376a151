package outbound

import (
	"context"
	"io"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestTheReserveOfOpenFiles(t *testing.T) {
	for files, want := range map[uint64]int{0: 2, 256: 128, 1024: 640, 8192: 6144, 1 << 63: 49152} {
		if got := socketLimit(files); got != want {
			t.Errorf("of %d files: got %d, want %d", files, got, want)
		}
	}
}

// counted serves with the count of open connections kept in open.
func counted(open *atomic.Int32, serve func(net.Conn)) func(net.Conn) {
	return func(conn net.Conn) {
		open.Add(1)
		defer open.Add(-1)
		serve(conn)
	}
}

func keepAnswering(conn net.Conn) {
	for readRequest(conn) {
		say(conn, ok)
	}
}

func hang(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }

func TestIdleConnectionsMakeRoom(t *testing.T) {
	var open atomic.Int32
	sender := newSender(t)
	sender.sockets.limit = 8
	var senders sync.WaitGroup
	for range sender.Sockets() {
		senders.Go(func() {
			var requests []Request
			for range 10 {
				requests = append(requests, requestTo(t, "http://"+listen(t, counted(&open, keepAnswering))))
			}
			for i := range 100 {
				wantReply(t, sender.Post(t.Context(), requests[i/2%10]), 200)
			}
		})
	}
	senders.Wait()
	eventually(t, "8 connections at most", func() bool { return open.Load() <= 8 })
	sender.Close()
	eventually(t, "the budget returned", func() bool {
		sender.sockets.mu.Lock()
		defer sender.sockets.mu.Unlock()
		return open.Load() == 0 && sender.sockets.taken == 0 && sender.sockets.unused.Len() == 0
	})
}

func TestDialsThatOutliveTheirRequestsMakeRoom(t *testing.T) {
	var open atomic.Int32
	sender, arrived := newSender(t), make(chan struct{}, 100)
	sender.sockets.limit = 8
	request := requestTo(t, "https://"+listen(t, counted(&open, func(conn net.Conn) {
		say(conn, "\x16") // the start of a handshake that never goes on
		arrived <- struct{}{}
		hang(conn)
	})))
	request.Timeout = time.Hour
	for range 30 {
		ctx, cancel := context.WithCancel(t.Context())
		go func() { <-arrived; cancel() }()
		wantFault(t, sender.Post(ctx, request), Unreachable, "canceled")
	}
	eventually(t, "4 dials at most", func() bool { return open.Load() <= 4 })
}

func TestRequestsInFlightKeepTheirSockets(t *testing.T) {
	sender, arrived, release := newSender(t), make(chan struct{}), make(chan struct{})
	sender.sockets.limit = 4
	request := requestTo(t, "http://"+listen(t, func(conn net.Conn) {
		readRequest(conn)
		arrived <- struct{}{}
		<-release
		say(conn, ok)
	}))
	var senders sync.WaitGroup
	for range 3 {
		senders.Go(func() { wantReply(t, sender.Post(t.Context(), request), 200) })
		<-arrived
	}
	wantFault(t, sender.Post(t.Context(), request), Ours, "open files")
	close(release)
	senders.Wait()
}

func TestPoolsAreBoundedAndDroppedWhenUnused(t *testing.T) {
	for _, c := range []struct {
		size     int
		lifetime time.Duration
		left     int
	}{{2, time.Hour, 2}, {100, 10 * time.Millisecond, 0}} {
		var open atomic.Int32
		sender := newSender(t)
		sender.pools = newCache[poolKey](c.size, c.lifetime, (*pool).close)
		for range 5 {
			sender.Post(t.Context(), requestTo(t, "http://"+listen(t, counted(&open, keepAnswering))))
		}
		eventually(t, strconv.Itoa(c.left)+" pools", func() bool { return sender.pools.entries.Len() == c.left && int(open.Load()) == c.left })
	}
}

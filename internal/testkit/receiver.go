package testkit

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// Receiver is an endpoint on loopback that keeps what it gets.
type Receiver struct {
	URL string

	t        testing.TB
	mutex    sync.Mutex
	requests []Request
	respond  func(http.ResponseWriter, Request)
}

// Request is one that a Receiver got.
type Request struct {
	*http.Request
	EventID string
	Body    string
	At      time.Time
}

// NewReceiver answers with each of statuses in turn and then keeps to the last, or to 200.
func NewReceiver(t testing.TB, statuses ...int) *Receiver {
	r := &Receiver{t: t}
	r.Answer(statuses...)
	server := httptest.NewServer(r)
	t.Cleanup(func() {
		server.CloseClientConnections() // which ends handlers that hang
		server.Close()
	})
	r.URL = server.URL
	return r
}

// Answer changes the statuses from the next request on.
func (r *Receiver) Answer(statuses ...int) {
	var turn sync.Mutex
	status := http.StatusOK
	r.Handle(func(w http.ResponseWriter, _ Request) {
		turn.Lock()
		defer turn.Unlock()
		if len(statuses) > 0 {
			status, statuses = statuses[0], statuses[1:]
		}
		w.WriteHeader(status)
	})
}

// Handle lets respond answer from the next request on. It may be called concurrently.
func (r *Receiver) Handle(respond func(http.ResponseWriter, Request)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.respond = respond
}

func (r *Receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return
	}
	got := Request{request, request.Header.Get("Webhook-Id"), string(body), time.Now()}
	r.mutex.Lock()
	r.requests = append(r.requests, got)
	respond := r.respond
	r.mutex.Unlock()
	respond(w, got)
}

// Requests returns those so far, in the order of arrival.
func (r *Receiver) Requests() []Request {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clip(r.requests)
}

// Await waits for at least count requests, and returns all so far.
func (r *Receiver) Await(count int) []Request {
	r.t.Helper()
	AwaitNoneLeft(r.t, fmt.Sprintf("%d requests", count), func() int { return max(0, count-len(r.Requests())) })
	return r.Requests()
}

package receiverkit

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
)

type eventContextKey struct{}

// Middleware puts a Receiver in front of an http.Handler, which gets only authentic requests that
// are not duplicates, with their bodies intact. Its reply goes to the sender as it is, and a 2xx
// marks the event as finished. Writing nothing counts as 200, unless the request's context has ended.
//
// The handler gets each event of a batch as a request of its own, until it answers one with other than 2xx.
func Middleware(verifier *Verifier, options Options) func(next http.Handler) http.Handler {
	receiver := New(verifier, nil, options)
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			replies := map[string]*heldReply{} // has none for an event if next is not called, panics or gives up
			result := receiver.receive(w, req, func(ctx context.Context, event Event) (err error) {
				replies[event.Key()], err = serve(ctx, next, req, event)
				return err
			})
			if reply := replies[result.Event.Key()]; reply != nil {
				reply.sendTo(w)
				return
			}
			result.reply(w)
		})
	}
}

// EventFrom returns the event of a request that has passed through Middleware.
func EventFrom(ctx context.Context) (Event, bool) {
	event, ok := ctx.Value(eventContextKey{}).(Event)
	return event, ok
}

func serve(ctx context.Context, next http.Handler, req *http.Request, event Event) (*heldReply, error) {
	req = req.WithContext(context.WithValue(ctx, eventContextKey{}, event))
	req.Body = io.NopCloser(bytes.NewReader(event.Body))
	if req.Header.Get(idHeader) != event.Header.Get(idHeader) || req.ContentLength > int64(len(event.Body)) {
		req.Header, req.ContentLength = event.Header, int64(len(event.Body)) // the request's own describe the whole batch
	}
	reply := &heldReply{header: http.Header{}}
	next.ServeHTTP(reply, req)
	// Handlers commonly just return when their context ends, since they take the client to be gone.
	if reply.status == 0 && ctx.Err() != nil {
		return nil, fmt.Errorf("the handler gave no answer: %w", context.Cause(ctx))
	}
	reply.WriteHeader(http.StatusOK)
	return reply, reply.err()
}

// heldReply keeps a reply back, so that a handler that writes 200 and then panics is still retried.
type heldReply struct {
	header http.Header
	status int
	body   bytes.Buffer
}

func (h *heldReply) Header() http.Header { return h.header }

func (h *heldReply) WriteHeader(status int) {
	if status >= http.StatusOK { // a 1xx is not the reply
		h.status = cmp.Or(h.status, status)
	}
}

func (h *heldReply) Write(p []byte) (int, error) {
	h.WriteHeader(http.StatusOK)
	return h.body.Write(p)
}

func (h *heldReply) err() error {
	if h.status >= http.StatusMultipleChoices {
		return fmt.Errorf("the handler answered %d", h.status)
	}
	return nil
}

func (h *heldReply) sendTo(w http.ResponseWriter) {
	maps.Copy(w.Header(), h.header)
	w.WriteHeader(h.status)
	_, _ = h.body.WriteTo(w) // a sender that has hung up will retry, and be told it is a duplicate
}

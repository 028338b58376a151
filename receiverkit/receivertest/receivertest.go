// Package receivertest builds the requests that a webhook endpoint should be tested with: signed,
// stale, tampered, unsigned and duplicate. They suit both a handler's ServeHTTP and an http.Client.
//
// Like httptest, it panics on arguments that make no sense, such as an empty secret.
package receivertest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/pombo/pombo/signing"
)

const staleAge = signing.DefaultTolerance + time.Minute

// Event is what a Sender sends. Every field is optional.
type Event struct {
	ID     string    // random when empty
	Tenant string    // when empty, "test" for Profile and Batch, and otherwise left out
	Type   string    // "test.event" when empty
	Time   time.Time // now when zero
	Data   string    // JSON; {} when empty
	Body   string    // sent in place of the body that the other fields would make
	Test   bool      // marks an envelope as a test event
}

// Sender imitates one provider.
type Sender struct {
	// URL is where requests go; "http://localhost/" when empty.
	URL string

	tenant string // for an event that names none
	body   func(Event) []byte
	sign   func(header http.Header, event Event, at time.Time, body []byte)
}

// Signed returns a request that a receiver should accept.
func (s Sender) Signed(event Event) *http.Request {
	return s.SignedAt(event, time.Now())
}

// SignedAt returns a request signed at another time.
func (s Sender) SignedAt(event Event, at time.Time) *http.Request {
	event = s.complete(event)
	req := s.request(event.Body)
	s.sign(req.Header, event, at, []byte(event.Body))
	return req
}

// Stale returns a genuine request that is six minutes old. GitHub, HexHMAC and Token requests
// carry no time, so a receiver cannot tell.
func (s Sender) Stale(event Event) *http.Request {
	return s.SignedAt(event, time.Now().Add(-staleAge))
}

// Tampered returns a request whose body was changed after signing, and is still valid JSON. A
// Token does not cover the body, so a receiver cannot tell.
func (s Sender) Tampered(event Event) *http.Request {
	event = s.complete(event)
	req := s.request(event.Body + " ")
	req.Header = s.Signed(event).Header
	return req
}

// Unsigned returns a request with no signature or token.
func (s Sender) Unsigned(event Event) *http.Request {
	return s.request(s.complete(event).Body)
}

// Duplicates returns n signed requests for one event, with the same id and body.
func (s Sender) Duplicates(event Event, n int) []*http.Request {
	event = s.complete(event)
	requests := make([]*http.Request, n)
	for i := range requests {
		requests[i] = s.Signed(event)
	}
	return requests
}

// Batch returns an Event whose body holds the envelopes of several, as pombo sends them to a
// subscription with a batch setting.
func Batch(events ...Event) Event {
	envelopes := make([]string, len(events))
	for i, event := range events {
		envelopes[i] = Sender{tenant: "test", body: envelope}.complete(event).Body
	}
	return Event{ID: "batch_" + rand.Text(), Body: `{"events":[` + strings.Join(envelopes, ",") + "]}"}
}

func (s Sender) complete(event Event) Event {
	event.ID = cmp.Or(event.ID, "evt_"+rand.Text())
	event.Tenant = cmp.Or(event.Tenant, s.tenant)
	event.Type = cmp.Or(event.Type, "test.event")
	event.Data = cmp.Or(event.Data, "{}")
	if event.Time.IsZero() {
		event.Time = time.Now()
	}
	if event.Body == "" {
		event.Body = string(s.body(event))
	}
	return event
}

func (s Sender) request(body string) *http.Request {
	url := cmp.Or(s.URL, "http://localhost/")
	req := must(http.NewRequestWithContext(context.Background(), http.MethodPost, url, bytes.NewBufferString(body)))
	req.Header.Set("Content-Type", "application/json")
	return req
}

// withField adds a field to the JSON of head without the reformatting that json.Marshal does.
func withField[Head any](head Head, name, value string) []byte {
	object := bytes.TrimSuffix(must(json.Marshal(head)), []byte("}"))
	return append(object, `,"`+name+`":`+value+"}"...)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic("receivertest: " + err.Error())
	}
	return value
}

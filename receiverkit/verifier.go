package receiverkit

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pombo/pombo/signing"
)

// Verifier tells one sender's requests from forgeries, and reads the events in them. It never
// changes, so it is safe for concurrent use; its With methods return copies.
//
// Every constructor takes several secrets, for the time that a rotation lasts, and returns
// signing.ErrEmptySecret if it is given none or a blank one.
type Verifier struct {
	scheme

	keys      []*signing.Key
	tolerance time.Duration
	idFields  []string
}

// scheme is what differs from one sender to another.
type scheme struct {
	source       string
	header       string // holds the signature or token
	idHeader     string // holds the id, for a sender that signs none
	authenticate func(v *Verifier, r request) (signed signing.Message, err error)
	read         func(v *Verifier, r request, body payload) (Event, error)
	mayBeBatch   func(v *Verifier, r request) bool // nil for a sender that sends none
	feed         feedBody
	maxBodyBytes int64 // zero unless the sender's bodies can be larger than most
}

type request struct {
	header http.Header
	body   []byte
	now    time.Time
	signed signing.Message // what the signature covers, once it has been checked
}

func newVerifier(s scheme, secrets []string) (*Verifier, error) {
	keys, err := signing.NewKeys(withTrimmed(secrets)...)
	if err != nil {
		return nil, err
	}
	return &Verifier{scheme: s, keys: keys, tolerance: signing.DefaultTolerance}, nil
}

// newHMACVerifier refuses a public key, which would verify nothing.
func newHMACVerifier(s scheme, secrets []string) (*Verifier, error) {
	return newCheckedVerifier(s, signing.Builtin("pombo"), secrets)
}

func newCheckedVerifier(s scheme, signedWith *signing.Scheme, secrets []string) (*Verifier, error) {
	v, err := newVerifier(s, secrets)
	if err != nil {
		return nil, err
	}
	for _, secret := range secrets {
		key, _ := signing.NewKey(strings.TrimSpace(secret)) // newVerifier has refused an empty one
		if err := signedWith.CheckVerifyingKey(key); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// withTrimmed adds each secret without the white space that a file or a paste left around it, so
// that a blank one counts as empty. The secret as given stays, in case the sender's has it too.
func withTrimmed(secrets []string) []string {
	all := slices.Clone(secrets)
	for _, secret := range secrets {
		if trimmed := strings.TrimSpace(secret); trimmed != secret {
			all = append(all, trimmed)
		}
	}
	return all
}

// Authenticate checks a request's signature and reads nothing else. Its error matches one of the
// signing package's.
func (v *Verifier) Authenticate(header http.Header, body []byte, now time.Time) error {
	_, err := v.authenticate(v, request{header: header, body: body, now: now})
	return err
}

// Verify authenticates a request and returns its event, or ErrMalformed if it holds none or several.
func (v *Verifier) Verify(header http.Header, body []byte, now time.Time) (Event, error) {
	events, err := v.VerifyAll(header, body, now)
	if err != nil {
		return Event{}, err
	}
	if len(events) > 1 {
		return Event{}, fmt.Errorf("%w: the request is a batch, so read it with VerifyAll", ErrMalformed)
	}
	return events[0], nil
}

// VerifyAll authenticates a request and returns its events: one, or those of a batch in order.
func (v *Verifier) VerifyAll(header http.Header, body []byte, now time.Time) (events []Event, err error) {
	r := request{header: header, body: body, now: now}
	if r.signed, err = v.authenticate(v, r); err != nil {
		return nil, err
	}
	parsed, err := parsePayload(body, header.Get("Content-Type"))
	if err != nil {
		return nil, err
	}
	if envelopes := v.batchIn(r, parsed); envelopes != nil {
		return v.unpack(header, envelopes)
	}
	event, err := v.event(r, parsed)
	if err != nil {
		return nil, err
	}
	return []Event{event}, nil
}

func (v *Verifier) event(r request, body payload) (Event, error) {
	event, err := v.read(v, r, body)
	if err != nil {
		return Event{}, err
	}
	return v.complete(event, r.header, r.body)
}

// complete checks what was read from a body, and adds what every event has.
func (v *Verifier) complete(event Event, header http.Header, body []byte) (Event, error) {
	if err := event.validate(); err != nil {
		return Event{}, err
	}
	event.Source, event.Body, event.Header = v.source, body, header.Clone()
	event.Header.Del(v.header) // whoever reads a token or a signature can use it
	return event, nil
}

// WithSource renames the Source of events. Senders of one kind that share a Store need a name
// each, or an id from one would hide the same id from another.
func (v *Verifier) WithSource(name string) *Verifier {
	return v.with(func(c *Verifier) { c.source = name })
}

// WithHeader reads the signature or token from another header. Standard, PomboRaw and the
// verifiers of a profile ignore it.
func (v *Verifier) WithHeader(name string) *Verifier {
	return v.with(func(c *Verifier) { c.header = name })
}

// WithTolerance replaces the five minutes that a signature's time may lie from now, either way.
func (v *Verifier) WithTolerance(tolerance time.Duration) *Verifier {
	return v.with(func(c *Verifier) { c.tolerance = tolerance })
}

// WithIDField makes GitHub, HexHMAC, Token or ProfileRaw take the id from the first of these top-level
// fields that the body has. It must identify the event, not the order or payment it is about.
func (v *Verifier) WithIDField(names ...string) *Verifier {
	return v.with(func(c *Verifier) { c.idFields = names })
}

// WithIDHeader makes GitHub, HexHMAC, Token or ProfileRaw take the id from a header, where no field gives
// one. Headers are not signed, so whoever captures a request can replay it under a new id.
func (v *Verifier) WithIDHeader(name string) *Verifier {
	return v.with(func(c *Verifier) { c.idHeader = name })
}

func (v *Verifier) with(change func(*Verifier)) *Verifier {
	changed := *v
	change(&changed)
	return &changed
}

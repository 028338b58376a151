package receiverkit

import (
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
	authenticate func(v *Verifier, r request) error
	read         func(v *Verifier, r request, body payload) (Event, error)
	feed         feedBody
}

type request struct {
	header http.Header
	body   []byte
	now    time.Time
}

func newVerifier(s scheme, secrets []string) (*Verifier, error) {
	keys, err := signing.NewKeys(withTrimmed(secrets)...)
	if err != nil {
		return nil, err
	}
	return &Verifier{scheme: s, keys: keys, tolerance: signing.DefaultTolerance}, nil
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
	return v.authenticate(v, request{header, body, now})
}

// Verify authenticates a request and returns its event, or ErrMalformed if it holds none.
func (v *Verifier) Verify(header http.Header, body []byte, now time.Time) (Event, error) {
	if err := v.Authenticate(header, body, now); err != nil {
		return Event{}, err
	}
	return v.event(request{header, body, now})
}

func (v *Verifier) event(r request) (Event, error) {
	body, err := parsePayload(r.body, r.header.Get("Content-Type"))
	if err != nil {
		return Event{}, err
	}
	event, err := v.read(v, r, body)
	if err != nil {
		return Event{}, err
	}
	if err := event.validate(); err != nil {
		return Event{}, err
	}
	event.Source, event.Body, event.Header = v.source, r.body, r.header.Clone()
	event.Header.Del(v.header) // whoever reads a token or a signature can use it
	return event, nil
}

// WithSource renames the Source of events. Senders of one kind that share a Store need a name
// each, or an id from one would hide the same id from another.
func (v *Verifier) WithSource(name string) *Verifier {
	return v.with(func(c *Verifier) { c.source = name })
}

// WithHeader reads the signature or token from another header. Standard and PomboRaw ignore it.
func (v *Verifier) WithHeader(name string) *Verifier {
	return v.with(func(c *Verifier) { c.header = name })
}

// WithTolerance replaces the five minutes that a signature's time may lie from now, either way.
func (v *Verifier) WithTolerance(tolerance time.Duration) *Verifier {
	return v.with(func(c *Verifier) { c.tolerance = tolerance })
}

// WithIDField makes GitHub, HexHMAC or Token take the id from the first of these top-level
// fields that the body has. It must identify the event, not the order or payment it is about.
func (v *Verifier) WithIDField(names ...string) *Verifier {
	return v.with(func(c *Verifier) { c.idFields = names })
}

// WithIDHeader makes GitHub, HexHMAC or Token take the id from a header, where no field gives
// one. Headers are not signed, so whoever captures a request can replay it under a new id.
func (v *Verifier) WithIDHeader(name string) *Verifier {
	return v.with(func(c *Verifier) { c.idHeader = name })
}

func (v *Verifier) with(change func(*Verifier)) *Verifier {
	changed := *v
	change(&changed)
	return &changed
}

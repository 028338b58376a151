package signing

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// The headers of Standard Webhooks. Several schemes may put signatures in signatureHeader.
const (
	idHeader        = "Webhook-Id"
	timestampHeader = "Webhook-Timestamp"
	signatureHeader = "Webhook-Signature"
)

// ErrWrongKey is returned for a secret of a kind that a scheme cannot use.
var ErrWrongKey = errors.New("the secret does not suit the signing profile")

// Message is what a Scheme signs.
type Message struct {
	ID, Tenant, Type string
	Time             time.Time // of signing, not of the event
	Body             []byte
}

// Scheme is one way to sign a request. It never changes, so it is safe for concurrent use.
type Scheme struct {
	headers      map[string]string // the template of each header, by its name as written
	profile      *Profile          // nil for a scheme that no Profile can describe
	asymmetric   bool
	openToReplay bool
	oneSignature bool

	sign   func(header http.Header, keys []*Key, m Message)
	verify func(keys []*Key, r request) (Message, error)
}

// request is what a Scheme verifies.
type request struct {
	header    http.Header
	body      []byte
	now       time.Time
	tolerance time.Duration
}

// get also finds a name that is not in canonical form, as Sign leaves it.
func (r request) get(name string) string {
	if values := r.header[name]; len(values) > 0 {
		return values[0]
	}
	return r.header.Get(name)
}

// Sign adds the scheme's headers, with their names as written. The keys are those that are live,
// oldest first, and there must be at least one. A signature that is already in Webhook-Signature
// stays, before the new ones.
//
// Characters of the id, tenant and type that could end a header, or a field within one, are
// percent-encoded, in what is signed as well as in the headers.
func (s *Scheme) Sign(header http.Header, keys []*Key, m Message) {
	m.ID, m.Tenant, m.Type = escape(m.ID), escape(m.Tenant), escape(m.Type)
	earlier := header[signatureHeader]
	s.sign(header, keys, m)
	if len(earlier) > 0 && s.headers[signatureHeader] != "" {
		header[signatureHeader] = []string{earlier[0] + " " + header[signatureHeader][0]}
	}
}

// Verify passes a request if any of its signatures was made by any of the keys, within tolerance
// of now. Of the Message's id, tenant, type and time, it returns only those that the signature covers.
func (s *Scheme) Verify(header http.Header, keys []*Key, body []byte, now time.Time, tolerance time.Duration) (Message, error) {
	m, err := s.verify(keys, request{header, body, now, tolerance})
	if err != nil {
		return Message{}, err
	}
	m.Body = body
	return m, nil
}

// CheckKey returns ErrWrongKey if a sender should not use the key with this scheme. Sign does not
// call it, so a key that is already in use goes on signing.
func (s *Scheme) CheckKey(key *Key) error {
	switch {
	case key.hasPrefix(publicPrefix):
		return fmt.Errorf("%w: whpk_ starts a public key, which cannot sign", ErrWrongKey)
	case key.hasPrefix(privatePrefix) && !s.asymmetric:
		return fmt.Errorf("%w: whsk_ starts an Ed25519 private key, which only the ed25519 profile can use", ErrWrongKey)
	case key.hasPrefix(privatePrefix) && parsePrivateKey(string(key.whole.key)) == nil:
		return fmt.Errorf("%w: whsk_ must be followed by the base64 of a 32-byte Ed25519 seed, alone or with its public key", ErrWrongKey)
	}
	return nil
}

// CheckVerifyingKey returns ErrWrongKey if the key could never verify this scheme's signatures.
func (s *Scheme) CheckVerifyingKey(key *Key) error {
	switch {
	case !s.asymmetric && !key.isShared():
		return fmt.Errorf("%w: a whpk_ public key verifies only the ed25519 profile", ErrWrongKey)
	case s.asymmetric && key.hasPrefix(publicPrefix) && key.isShared():
		return fmt.Errorf("%w: whpk_ must be followed by the base64 of a 32-byte Ed25519 public key", ErrWrongKey)
	}
	return nil
}

// HeaderNames returns the names of the headers that Sign adds, as written, in sorted order.
func (s *Scheme) HeaderNames() []string {
	return slices.Sorted(maps.Keys(s.headers))
}

// OpenToReplay reports whether the scheme signs no time, so that a captured request stays valid.
func (s *Scheme) OpenToReplay() bool { return s.openToReplay }

// OneSignature reports whether the scheme has room for only one signature, which the first key makes.
func (s *Scheme) OneSignature() bool { return s.oneSignature }

// Profile returns the scheme as data. The pombo, svix and ed25519 schemes have no such form.
func (s *Scheme) Profile() (profile Profile, ok bool) {
	if s.profile == nil {
		return Profile{}, false
	}
	profile = *s.profile
	profile.Headers = maps.Clone(profile.Headers)
	return profile, true
}

// Clash returns an error if the schemes cannot sign one request together. They may share
// Webhook-Signature, and a header that holds no signature if they write it alike.
func Clash(schemes ...*Scheme) error {
	type header struct{ name, template string }
	seen := map[string]header{}
	for i, scheme := range schemes {
		if slices.Contains(schemes[:i], scheme) {
			return errors.New("a profile is given twice")
		}
		for _, name := range scheme.HeaderNames() {
			this := header{name, scheme.headers[name]}
			other, shared := seen[strings.ToLower(name)]
			alike := this == other && !strings.Contains(this.template, "{signature}")
			if shared && !alike && name != signatureHeader {
				return fmt.Errorf("two profiles set the header %s", name)
			}
			seen[strings.ToLower(name)] = this
		}
	}
	return nil
}

func escape(text string) string {
	unsafe := func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == ',' || r == ';' || r == '\\' }
	if !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var escaped []byte
	for _, c := range []byte(text) {
		if unsafe(rune(c)) {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}

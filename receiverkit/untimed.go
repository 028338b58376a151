package receiverkit

import (
	"bytes"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
	"net/url"
	"strings"

	"github.com/pombo/pombo/signing"
)

// GitHub verifies the X-Hub-Signature-256 header. It covers the body alone: the id, from
// X-GitHub-Delivery, and the type, from X-GitHub-Event, are not signed. With WithIDHeader("")
// the id is the body's hash, which a replay cannot change.
func GitHub(secrets ...string) (*Verifier, error) {
	return newHMACVerifier(scheme{
		source:       "github",
		header:       "X-Hub-Signature-256",
		idHeader:     "X-Github-Delivery",
		authenticate: authenticateBody,
		read:         readGitHub,
		maxBodyBytes: 25 << 20, // the most that GitHub sends
	}, secrets)
}

// HexHMAC verifies a header that holds the body's HMAC-SHA256 in hex, with or without "sha256="
// before it. The id is the body's hash, unless WithIDField or WithIDHeader says where to find one.
func HexHMAC(header string, secrets ...string) (*Verifier, error) {
	return newHMACVerifier(scheme{source: "hmac", header: header, authenticate: authenticateBody, read: readGeneric}, secrets)
}

// Token verifies that a header's whole value is one of the tokens, for senders that do not sign.
// Only TLS protects the body. Ids are found as for HexHMAC.
func Token(header string, tokens ...string) (*Verifier, error) {
	// Comparing digests keeps even a token's length out of the timing.
	digests := make([][sha256.Size]byte, len(tokens))
	for i, token := range tokens {
		digests[i] = sha256.Sum256([]byte(strings.TrimSpace(token))) // as HTTP trims a header
	}
	authenticate := func(v *Verifier, r request) (signing.Message, error) {
		return signing.Message{}, matchToken(r.header.Get(v.header), digests)
	}
	return newVerifier(scheme{source: "token", header: header, authenticate: authenticate, read: readGeneric}, tokens)
}

func authenticateBody(v *Verifier, r request) (signing.Message, error) {
	return signing.Message{}, signing.VerifyBody(v.keys, strings.TrimPrefix(r.header.Get(v.header), "sha256="), r.body)
}

func matchToken(token string, digests [][sha256.Size]byte) error {
	if token == "" {
		return signing.ErrNoSignature
	}
	given := sha256.Sum256([]byte(token))
	for _, digest := range digests {
		if subtle.ConstantTimeCompare(given[:], digest[:]) == 1 {
			return nil
		}
	}
	return signing.ErrMismatch
}

func readGeneric(v *Verifier, r request, body payload) (Event, error) {
	return Event{ID: v.findID(r, body), Type: body.text("type"), Data: body.json}.at(body, "timestamp"), nil
}

func readGitHub(v *Verifier, r request, body payload) (Event, error) {
	// A GitHub webhook sends its JSON in a form field unless it is set not to.
	if encoded, ok := bytes.CutPrefix(r.body, []byte("payload=")); ok {
		decoded, err := url.QueryUnescape(string(encoded))
		if err != nil {
			return Event{}, fmt.Errorf("%w: %w", ErrMalformed, err)
		}
		if body, err = parsePayload([]byte(decoded), jsonContentType); err != nil {
			return Event{}, err
		}
	}
	return Event{ID: v.findID(r, body), Type: r.header.Get("X-Github-Event"), Data: body.json}, nil
}

// findID prefers a field of the body, then a header, and can always fall back on the body's hash.
func (v *Verifier) findID(r request, body payload) string {
	for _, field := range v.idFields {
		if id := body.text(field); id != "" {
			return id
		}
	}
	if id := r.header.Get(v.idHeader); id != "" {
		return id
	}
	sum := sha256.Sum256(r.body)
	return hex.EncodeToString(sum[:])
}

package signing

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"time"
)

// DefaultTolerance is how far a signature's time should be allowed to lie from now, either way.
const DefaultTolerance = 5 * time.Minute

// signatureRoom fits one signature, so that it is built on the stack.
const signatureRoom = 64

// The reasons that a signature fails. ErrTooOld and ErrTooNew are returned only for a genuine
// signature, so they point to a replay or a wrong clock, never to a wrong secret.
var (
	ErrNoSignature     = errors.New("no signature")
	ErrMalformedHeader = errors.New("malformed signature header")
	ErrMismatch        = errors.New("signature does not match: check the secret, and that the body is the raw bytes received")
	ErrTooOld          = errors.New("signature is too old")
	ErrTooNew          = errors.New("signature is from the future")
)

// StandardHeaders holds the values of Webhook-Id, Webhook-Timestamp and Webhook-Signature.
type StandardHeaders struct {
	ID        string
	Timestamp string
	Signature string
}

// Verify checks a "t=…,v1=…" header. It passes if any of its signatures was made by any of the
// keys, within tolerance of now.
func Verify(keys []*Key, header string, body []byte, now time.Time, tolerance time.Duration) error {
	timestamp, claimed, err := parseTimestamped(header, make([]string, 0, usualSignatures))
	if err != nil {
		return err
	}
	for _, key := range keys {
		if isAmong(key.appendHex(make([]byte, 0, signatureRoom), body, timestamp.text), claimed...) {
			return timestamp.checkFresh(now, tolerance)
		}
	}
	return ErrMismatch
}

// VerifyStandard checks Standard Webhooks headers. It passes if any of their signatures was made
// by any of the keys, within tolerance of now.
func VerifyStandard(keys []*Key, headers StandardHeaders, body []byte, now time.Time, tolerance time.Duration) error {
	timestamp, claimed, err := parseStandard(headers, make([]string, 0, usualSignatures))
	if err != nil {
		return err
	}
	for _, key := range keys {
		if isAmong(key.appendStandard(make([]byte, 0, signatureRoom), body, headers.ID, timestamp.text), claimed...) {
			return timestamp.checkFresh(now, tolerance)
		}
	}
	return ErrMismatch
}

// VerifyBody checks that signature is the hex HMAC of the body under any of the keys.
func VerifyBody(keys []*Key, signature string, body []byte) error {
	if signature == "" {
		return ErrNoSignature
	}
	for _, key := range keys {
		if isAmong(key.appendHex(make([]byte, 0, signatureRoom), body), strings.ToLower(signature)) {
			return nil
		}
	}
	return ErrMismatch
}

func isAmong(genuine []byte, claimed ...string) bool {
	for _, signature := range claimed {
		if equalInConstantTime(genuine, []byte(signature)) {
			return true
		}
	}
	return false
}

// equalInConstantTime is subtle.ConstantTimeCompare taken eight bytes at a step, since going byte by
// byte is a noticeable part of verifying a small body.
func equalInConstantTime(a, b []byte) bool {
	if len(a) != len(b) {
		return false
	}
	var difference uint64
	for ; len(a) >= 8; a, b = a[8:], b[8:] {
		difference |= binary.NativeEndian.Uint64(a) ^ binary.NativeEndian.Uint64(b)
	}
	for i := range a {
		difference |= uint64(a[i] ^ b[i])
	}
	return difference == 0
}

// checkFresh compares whole seconds, which is all that a header holds.
func (t signedTime) checkFresh(now time.Time, tolerance time.Duration) error {
	age, allowed := now.Unix()-t.seconds, int64(tolerance/time.Second)
	switch {
	case age > allowed:
		return fmt.Errorf("%w: made %d s ago, and %d s is allowed", ErrTooOld, age, allowed)
	case -age > allowed:
		return fmt.Errorf("%w: %d s ahead, and %d s is allowed; check both clocks", ErrTooNew, -age, allowed)
	default:
		return nil
	}
}

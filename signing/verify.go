package signing

import (
	"errors"
	"fmt"
	"time"
)

// DefaultTolerance is how far a signature's time should be allowed to lie from now, either way.
const DefaultTolerance = 5 * time.Minute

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
	if header == "" {
		return ErrNoSignature
	}
	timestamp, claimed, err := parseTimestamped(header, make([]digest, 0, usualSignatures))
	if err != nil {
		return err
	}
	genuine := false
	for _, key := range keys {
		genuine = genuine || key.isShared() && key.whole.sum(body, timestamp).isAmong(claimed)
	}
	return judge(genuine, timestamp, now, tolerance)
}

// VerifyStandard checks Standard Webhooks headers. It passes if any of their signatures was made
// by any of the keys, within tolerance of now. A public key checks v1a signatures, and any other key v1.
func VerifyStandard(keys []*Key, headers StandardHeaders, body []byte, now time.Time, tolerance time.Duration) error {
	if headers.Signature == "" {
		return ErrNoSignature
	}
	if headers.ID == "" {
		return fmt.Errorf("%w: the id is missing", ErrMalformedHeader)
	}
	claimed := parseStandard(headers.Signature, make([]digest, 0, usualSignatures))
	genuine := false
	for _, key := range keys {
		genuine = genuine || key.madeStandard(claimed, headers, body)
	}
	return judge(genuine, headers.Timestamp, now, tolerance)
}

func (k *Key) madeStandard(claimed []digest, headers StandardHeaders, body []byte) bool {
	if !k.isShared() {
		return madeEd25519(k.public, headers, body)
	}
	return k.standard.sum(body, headers.ID, headers.Timestamp).isAmong(claimed) ||
		k.unpadded != nil && k.unpadded.sum(body, headers.ID, headers.Timestamp).isAmong(claimed)
}

// VerifyBody checks that signature is the hex HMAC of the body under any of the keys.
func VerifyBody(keys []*Key, signature string, body []byte) error {
	if signature == "" {
		return ErrNoSignature
	}
	claimed := appendFromHex(make([]digest, 0, 1), signature)
	for _, key := range keys {
		if key.isShared() && key.whole.sum(body).isAmong(claimed) {
			return nil
		}
	}
	return ErrMismatch
}

// judge names the first thing wrong with a timed signature. It compares whole seconds, which is all
// that a header holds.
func judge(genuine bool, timestamp string, now time.Time, tolerance time.Duration) error {
	seconds, ok := unixSeconds(timestamp)
	age, allowed := now.Unix()-seconds, int64(tolerance/time.Second)
	switch {
	case !ok:
		return fmt.Errorf("%w: the timestamp is missing or is not in Unix seconds", ErrMalformedHeader)
	case !genuine:
		return ErrMismatch
	case age > allowed:
		return fmt.Errorf("%w: made %d s ago, and %d s is allowed", ErrTooOld, age, allowed)
	case -age > allowed:
		return fmt.Errorf("%w: %d s ahead, and %d s is allowed; check both clocks", ErrTooNew, -age, allowed)
	default:
		return nil
	}
}

package signing

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
)

// usualSignatures is how many signatures a header can hold before parsing it allocates.
const usualSignatures = 3

// signedTime keeps a timestamp's text, because the text is what was signed.
type signedTime struct {
	text    string
	seconds int64
}

func parseSignedTime(text string) (signedTime, error) {
	seconds, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return signedTime{}, fmt.Errorf("%w: the timestamp is missing or is not in Unix seconds", ErrMalformedHeader)
	}
	return signedTime{text: text, seconds: int64(seconds)}, nil
}

// parseTimestamped reads "t=…,v1=…" and appends its signatures to claimed. Other versions are
// skipped, so that a sender can add one and nobody can downgrade to one.
func parseTimestamped(header string, claimed []digest) (signedTime, []digest, error) {
	if header == "" {
		return signedTime{}, nil, ErrNoSignature
	}
	var timestamp string
	for field := range strings.SplitSeq(header, ",") {
		field = strings.TrimSpace(field)
		if signature, ok := strings.CutPrefix(field, "v1="); ok {
			claimed = appendHex(claimed, signature)
		} else if text, ok := strings.CutPrefix(field, "t="); ok {
			if timestamp != "" {
				return signedTime{}, nil, fmt.Errorf("%w: more than one timestamp", ErrMalformedHeader)
			}
			timestamp = text
		}
	}
	at, err := parseSignedTime(timestamp)
	return at, claimed, err
}

// parseStandard reads "v1,… v1,…" and appends its signatures to claimed, skipping other versions.
func parseStandard(headers StandardHeaders, claimed []digest) (signedTime, []digest, error) {
	if headers.Signature == "" {
		return signedTime{}, nil, ErrNoSignature
	}
	if headers.ID == "" {
		return signedTime{}, nil, fmt.Errorf("%w: the id is missing", ErrMalformedHeader)
	}
	for field := range strings.SplitSeq(headers.Signature, " ") {
		if signature, ok := strings.CutPrefix(field, "v1,"); ok {
			claimed = appendBase64(claimed, signature)
		}
	}
	at, err := parseSignedTime(headers.Timestamp)
	return at, claimed, err
}

// appendHex leaves out text that is not a whole digest: it could match nothing.
func appendHex(claimed []digest, text string) []digest {
	var sum digest
	var encoded [2 * sha256.Size]byte
	if len(text) != len(encoded) {
		return claimed
	}
	copy(encoded[:], text)
	if _, err := hex.Decode(sum[:], encoded[:]); err != nil {
		return claimed
	}
	return append(claimed, sum)
}

// appendBase64 is appendHex for padded base64.
func appendBase64(claimed []digest, text string) []digest {
	sum, err := strictBase64.AppendDecode(make([]byte, 0, 2*sha256.Size), []byte(text))
	if err != nil || len(sum) != sha256.Size {
		return claimed
	}
	return append(claimed, digest(sum))
}

// strictBase64 gives each digest one spelling: the lenient decoder ignores the last two bits.
var strictBase64 = base64.StdEncoding.Strict()

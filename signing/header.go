package signing

import (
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
func parseTimestamped(header string, claimed []string) (signedTime, []string, error) {
	if header == "" {
		return signedTime{}, nil, ErrNoSignature
	}
	var timestamp string
	for field := range strings.SplitSeq(header, ",") {
		field = strings.TrimPrefix(field, " ")
		if signature, ok := strings.CutPrefix(field, "v1="); ok {
			claimed = append(claimed, signature)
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
func parseStandard(headers StandardHeaders, claimed []string) (signedTime, []string, error) {
	if headers.Signature == "" {
		return signedTime{}, nil, ErrNoSignature
	}
	if headers.ID == "" {
		return signedTime{}, nil, fmt.Errorf("%w: the id is missing", ErrMalformedHeader)
	}
	for field := range strings.SplitSeq(headers.Signature, " ") {
		if signature, ok := strings.CutPrefix(field, "v1,"); ok {
			claimed = append(claimed, signature)
		}
	}
	at, err := parseSignedTime(headers.Timestamp)
	return at, claimed, err
}

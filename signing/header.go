package signing

import (
	"fmt"
	"math"
	"strings"
)

// usualSignatures is how many signatures a header can hold before parsing it allocates.
const usualSignatures = 3

// parseTimestamped reads "t=…,v1=…" and appends its signatures to claimed. Other versions are
// skipped, so that a sender can add one and nobody can downgrade to one.
func parseTimestamped(header string, claimed []digest) (timestamp string, _ []digest, _ error) {
	for header != "" {
		var field string
		field, header, _ = strings.Cut(header, ",")
		field = strings.TrimPrefix(field, " ")
		if signature, ok := strings.CutPrefix(field, "v1="); ok {
			claimed = appendFromHex(claimed, signature)
		} else if text, ok := strings.CutPrefix(field, "t="); ok {
			if timestamp != "" {
				return "", nil, fmt.Errorf("%w: more than one timestamp", ErrMalformedHeader)
			}
			timestamp = text
		}
	}
	return timestamp, claimed, nil
}

// parseStandard reads "v1,… v1,…" and appends its signatures to claimed, skipping other versions.
func parseStandard(header string, claimed []digest) []digest {
	for header != "" {
		var field string
		field, header, _ = strings.Cut(header, " ")
		if signature, ok := strings.CutPrefix(field, "v1,"); ok {
			claimed = appendFromBase64(claimed, signature)
		}
	}
	return claimed
}

// unixSeconds reads a timestamp, which is digits alone. strconv.ParseUint would be a noticeable part
// of verifying a small body, and the quicker Atoi ends in 2038 where an int has 32 bits.
func unixSeconds(timestamp string) (seconds int64, ok bool) {
	for _, digit := range []byte(timestamp) {
		if digit < '0' || digit > '9' || seconds >= math.MaxInt64/10 {
			return 0, false
		}
		seconds = seconds*10 + int64(digit-'0')
	}
	return seconds, timestamp != ""
}

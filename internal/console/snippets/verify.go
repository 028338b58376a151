package snippets

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Verify reports whether header signs body, and did so in the last five minutes.
func Verify(secret, header string, body []byte) bool {
	fields := strings.Split(header, ",")
	signedAt := strings.TrimPrefix(fields[0], "t=")
	seconds, err := strconv.ParseInt(signedAt, 10, 64)
	if secret == "" || err != nil || time.Since(time.Unix(seconds, 0)).Abs() > 5*time.Minute {
		return false
	}

	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(signedAt + "."))
	mac.Write(body)
	expected := []byte("v1=" + hex.EncodeToString(mac.Sum(nil)))
	return slices.ContainsFunc(fields, func(field string) bool { return hmac.Equal([]byte(field), expected) })
}

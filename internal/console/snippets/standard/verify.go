// Package standard verifies the HMAC signatures of Standard Webhooks and Svix.
package standard

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Verify reports whether signatures has one for the id and body, made in the last five minutes.
func Verify(standardSecret, id, timestamp, signatures string, body []byte) bool {
	key, keyErr := base64.StdEncoding.DecodeString(strings.TrimPrefix(standardSecret, "whsec_"))
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	if keyErr != nil || len(key) == 0 || err != nil || time.Since(time.Unix(seconds, 0)).Abs() > 5*time.Minute {
		return false
	}

	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	expected := []byte("v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	return slices.ContainsFunc(strings.Fields(signatures), func(given string) bool { return hmac.Equal([]byte(given), expected) })
}

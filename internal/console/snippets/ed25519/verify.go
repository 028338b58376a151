// Package ed25519 verifies the v1a signatures of Standard Webhooks.
package ed25519

import (
	"crypto/ed25519"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Verify reports whether signatures has one for the id and body, made in the last five minutes.
func Verify(publicKey, id, timestamp, signatures string, body []byte) bool {
	key, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(publicKey, "whpk_"))
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	if len(key) != ed25519.PublicKeySize || err != nil || time.Since(time.Unix(seconds, 0)).Abs() > 5*time.Minute {
		return false
	}

	content, fields := append([]byte(id+"."+timestamp+"."), body...), strings.Fields(signatures)
	return len(fields) <= 16 && slices.ContainsFunc(fields, func(field string) bool {
		encoded, ok := strings.CutPrefix(field, "v1a,")
		signature, err := base64.StdEncoding.DecodeString(encoded)
		return ok && err == nil && ed25519.Verify(key, content, signature)
	})
}

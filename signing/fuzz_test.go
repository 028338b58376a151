package signing_test

import (
	"strings"
	"testing"

	"github.com/pombo/pombo/signing"
)

// Whatever a header holds, it may pass only if the genuine signature is in it.

func FuzzVerify(f *testing.F) {
	keys := keysOf(f, secret)
	genuine := signing.Sign(keys, signedAt, body)
	timestamp, signature, _ := strings.Cut(genuine, ",v1=")
	for _, seed := range []string{genuine, "", "t=,v1=", "t=1,t=2", ",,,=", genuine + ",v1=00", "t=9223372036854775807,v1=" + signature} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, header string) {
		err := signing.Verify(keys, header, body, signedAt, signing.DefaultTolerance)
		if err == nil && (!strings.Contains(strings.ToLower(header), signature) || !strings.Contains(header, timestamp)) {
			t.Fatalf("accepted %q", header)
		}
	})
}

func FuzzVerifyStandard(f *testing.F) {
	keys := keysOf(f, secret)
	genuine := standardHeaders(keys, signedAt, body)
	f.Add(genuine.ID, genuine.Timestamp, genuine.Signature)
	f.Add("", "-1", "v1, v1,==== v1")
	f.Add(strings.Repeat("i", 300), genuine.Timestamp, "v1,"+strings.Repeat("A", 400))
	f.Fuzz(func(t *testing.T, id, timestamp, signature string) {
		headers := signing.StandardHeaders{ID: id, Timestamp: timestamp, Signature: signature}
		err := signing.VerifyStandard(keys, headers, body, signedAt, signing.DefaultTolerance)
		if err == nil && (id != genuine.ID || timestamp != genuine.Timestamp || !strings.Contains(signature, genuine.Signature)) {
			t.Fatalf("accepted %q", headers)
		}
	})
}

func FuzzVerifyBody(f *testing.F) {
	keys := keysOf(f, secret)
	genuine := signing.SignBody(keys[0], body)
	f.Add(genuine)
	f.Add(strings.Repeat("g", 64))
	f.Fuzz(func(t *testing.T, signature string) {
		if err := signing.VerifyBody(keys, signature, body); (err == nil) != (strings.ToLower(signature) == genuine) {
			t.Fatalf("%q: got %v", signature, err)
		}
	})
}

package signing_test

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"testing"
	"time"

	stripe "github.com/stripe/stripe-go/v87/webhook"

	"github.com/pombo/pombo/signing"
)

// BenchmarkVerify sets each check beside its floors, SHA-256 and HMAC of the body, and the providers' own libraries.
func BenchmarkVerify(b *testing.B) {
	keys, now := keysOf(b, secret), time.Now()
	library := standardLibrary(b, keys[0])

	for _, kib := range []int{1, 1024} {
		body := bytes.Repeat([]byte("x"), kib<<10)
		header, standard := signing.Sign(keys, now, body), standardHeaders(keys, now, body)
		httpHeader, hexSignature := asHTTP(standard), signing.SignBody(keys[0], body)

		run := func(name string, verify func() error) {
			b.Run(fmt.Sprintf("%dKiB/%s", kib, name), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if err := verify(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		run("SHA-256", func() error { sha256.Sum256(body); return nil })
		bare, sum := hmac.New(sha256.New, []byte(secret)), make([]byte, 0, sha256.Size)
		run("HMAC", func() error { bare.Reset(); bare.Write(body); bare.Sum(sum); return nil })
		run("Verify", func() error { return signing.Verify(keys, header, body, now, signing.DefaultTolerance) })
		run("VerifyStandard", func() error { return signing.VerifyStandard(keys, standard, body, now, signing.DefaultTolerance) })
		run("VerifyBody", func() error { return signing.VerifyBody(keys, hexSignature, body) })
		run("stripe-go", func() error { return stripe.ValidatePayload(body, header, secret) })
		run("standard-webhooks", func() error { return library.Verify(body, httpHeader) })
	}
}

// BenchmarkSign makes both of an attempt's signatures.
func BenchmarkSign(b *testing.B) {
	keys, body := keysOf(b, secret), bytes.Repeat([]byte("x"), 1<<10)
	b.ReportAllocs()
	for b.Loop() {
		signing.Sign(keys, signedAt, body)
		signing.SignStandard(keys, eventID, signedAt, body)
	}
}

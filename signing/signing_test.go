package signing_test

import (
	"encoding/base64"
	"errors"
	"math"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	stripe "github.com/stripe/stripe-go/v87/webhook"

	"github.com/pombo/pombo/signing"
)

const (
	secret      = "whsec_cG9tYm8ncyBzZWNyZXQgZm9yIHRlc3RzLCAzMiBsb25n"
	otherSecret = "a secret that the customer chose"
	eventID     = "evt_1"
)

var (
	signedAt = time.Unix(1798900000, 0)
	body     = []byte("{\"z\":1, \"a\":1.10,\"n\":9007199254740993,\"s\":\"🕊\u2028<&>\\u0000\"}")
)

func keysOf(t testing.TB, secrets ...string) []*signing.Key {
	t.Helper()
	keys, err := signing.NewKeys(secrets...)
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

func standardHeaders(keys []*signing.Key, at time.Time, body []byte) signing.StandardHeaders {
	return signing.StandardHeaders{
		ID:        eventID,
		Timestamp: strconv.FormatInt(at.Unix(), 10),
		Signature: signing.SignStandard(keys, eventID, at, body),
	}
}

func asHTTP(h signing.StandardHeaders) http.Header {
	return http.Header{"Webhook-Id": {h.ID}, "Webhook-Timestamp": {h.Timestamp}, "Webhook-Signature": {h.Signature}}
}

func standardLibrary(t testing.TB, key *signing.Key) *standardwebhooks.Webhook {
	t.Helper()
	library, err := standardwebhooks.NewWebhook(key.StandardSecret())
	if err != nil {
		t.Fatal(err)
	}
	return library
}

func TestProvidersLibrariesAcceptEverySecretOfARotation(t *testing.T) {
	secrets := []string{secret, otherSecret, "whsec_but not base64!"}
	keys, now := keysOf(t, secrets...), time.Now()

	for i, secret := range secrets {
		if err := stripe.ValidatePayload(body, signing.Sign(keys, now, body), secret); err != nil {
			t.Errorf("Stripe with %q: %v", secret, err)
		}
		if err := standardLibrary(t, keys[i]).Verify(body, asHTTP(standardHeaders(keys, now, body))); err != nil {
			t.Errorf("Standard Webhooks with %q: %v", secret, err)
		}
	}
}

func TestSignaturesAreInTheOrderOfTheKeys(t *testing.T) {
	keys := keysOf(t, secret, otherSecret)

	second := strings.TrimPrefix(signing.Sign(keys[1:], signedAt, body), "t=1798900000")
	if got, want := signing.Sign(keys, signedAt, body), signing.Sign(keys[:1], signedAt, body)+second; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	want := signing.SignStandard(keys[:1], eventID, signedAt, body) + " " + signing.SignStandard(keys[1:], eventID, signedAt, body)
	if got := signing.SignStandard(keys, eventID, signedAt, body); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSignBodyMatchesRFC4231(t *testing.T) {
	const want = "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
	if got := signing.SignBody(keysOf(t, "Jefe")[0], []byte("what do ya want for nothing?")); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestGeneratedSecretIsItsOwnStandardSecret(t *testing.T) {
	generated := signing.GenerateSecret()

	random, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(generated, "whsec_"))
	if err != nil || len(random) != 32 || generated == signing.GenerateSecret() {
		t.Errorf("%q is not 32 random bytes: %v", generated, err)
	}
	if got := keysOf(t, generated)[0].StandardSecret(); got != generated {
		t.Errorf("got %q, want %q", got, generated)
	}
}

func TestEmptySecretsAreRefused(t *testing.T) {
	for _, secrets := range [][]string{nil, {""}, {"whsec_"}, {"whsec_\n"}, {secret, ""}} {
		if _, err := signing.NewKeys(secrets...); !errors.Is(err, signing.ErrEmptySecret) {
			t.Errorf("%q: got %v", secrets, err)
		}
	}
}

func TestVerify(t *testing.T) {
	keys := keysOf(t, secret)
	good := signing.Sign(keys, signedAt, body)
	timestamp, signature, _ := strings.Cut(good, ",")

	for name, c := range map[string]struct {
		header string
		want   error
	}{
		"genuine":               {good, nil},
		"reordered, spaced":     {signature + ", " + timestamp, nil},
		"among others":          {timestamp + ",v0=1,v1=zz" + strings.Repeat(",v1="+strings.Repeat("0", 64), 9) + "," + signature, nil},
		"empty":                 {"", signing.ErrNoSignature},
		"no timestamp":          {signature, signing.ErrMalformedHeader},
		"two timestamps":        {good + ",t=1798900001", signing.ErrMalformedHeader},
		"negative timestamp":    {"t=-1," + signature, signing.ErrMalformedHeader},
		"overflowing timestamp": {"t=99999999999999999999," + signature, signing.ErrMalformedHeader},
		"timestamp with a sign": {"t=+1798900000," + signature, signing.ErrMalformedHeader},
		"wrapping timestamp":    {"t=18446744075508451616," + signature, signing.ErrMalformedHeader},
		"not hex":               {good[:len(good)-1] + "g", signing.ErrMismatch},
		"another timestamp":     {"t=1798900001," + signature, signing.ErrMismatch},
		"timestamp alone":       {timestamp, signing.ErrMismatch},
		"empty signature":       {timestamp + ",v1=", signing.ErrMismatch},
		"cut short":             {good[:len(good)-2], signing.ErrMismatch},
		"too long":              {good + "00", signing.ErrMismatch},
		"downgraded":            {strings.Replace(good, "v1=", "v0=", 1), signing.ErrMismatch},
		"another secret":        {signing.Sign(keysOf(t, otherSecret), signedAt, body), signing.ErrMismatch},
		"another body":          {signing.Sign(keys, signedAt, body[1:]), signing.ErrMismatch},
	} {
		if err := signing.Verify(keys, c.header, body, signedAt, signing.DefaultTolerance); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestVerifyStandard(t *testing.T) {
	keys := keysOf(t, otherSecret, secret)
	good := standardHeaders(keys[1:], signedAt, body)
	id, at, signature := good.ID, good.Timestamp, good.Signature

	for name, c := range map[string]struct {
		id, timestamp, signature string
		want                     error
	}{
		"genuine":           {id, at, signature, nil},
		"among others":      {id, at, "v1a,AAAA v1,!  " + signature, nil},
		"no signature":      {id, at, "", signing.ErrNoSignature},
		"no id":             {"", at, signature, signing.ErrMalformedHeader},
		"no timestamp":      {id, "", signature, signing.ErrMalformedHeader},
		"another id":        {"evt_2", at, signature, signing.ErrMismatch},
		"another timestamp": {id, "1798900001", signature, signing.ErrMismatch},
		"another version":   {id, at, "v2" + signature[2:], signing.ErrMismatch},
		"empty signature":   {id, at, "v1,", signing.ErrMismatch},
		"no padding":        {id, at, strings.Replace(signature, "=", "A", 1), signing.ErrMismatch},
		"another body":      {id, at, signing.SignStandard(keys, id, signedAt, body[1:]), signing.ErrMismatch},
	} {
		headers := signing.StandardHeaders{ID: c.id, Timestamp: c.timestamp, Signature: c.signature}
		if err := signing.VerifyStandard(keys, headers, body, signedAt, signing.DefaultTolerance); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestVerifyBody(t *testing.T) {
	keys := keysOf(t, otherSecret, secret)
	good := signing.SignBody(keys[1], body)

	for signature, want := range map[string]error{
		good:                                nil,
		strings.ToUpper(good):               nil,
		"":                                  signing.ErrNoSignature,
		good[2:]:                            signing.ErrMismatch,
		signing.SignBody(keys[1], body[1:]): signing.ErrMismatch,
	} {
		if err := signing.VerifyBody(keys, signature, body); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", signature, err, want)
		}
	}
}

func TestToleranceIsFiveMinutesEitherWay(t *testing.T) {
	keys := keysOf(t, secret)
	for offset, want := range map[int64]error{
		-301: signing.ErrTooOld, -300: nil, 300: nil, 301: signing.ErrTooNew, math.MaxInt64 / 2: signing.ErrTooNew,
	} {
		at := time.Unix(signedAt.Unix()+offset, 0)
		if err := signing.Verify(keys, signing.Sign(keys, at, body), body, signedAt, signing.DefaultTolerance); !errors.Is(err, want) {
			t.Errorf("Verify at %+d s: got %v, want %v", offset, err, want)
		}
		if err := signing.VerifyStandard(keys, standardHeaders(keys, at, body), body, signedAt, signing.DefaultTolerance); !errors.Is(err, want) {
			t.Errorf("VerifyStandard at %+d s: got %v, want %v", offset, err, want)
		}
	}
}

func TestAKeyIsSafeForConcurrentUse(t *testing.T) {
	keys := keysOf(t, secret)
	var signers sync.WaitGroup
	for signer := range 8 {
		signers.Go(func() {
			body := []byte(strings.Repeat("x", 1000*signer))
			for range 200 {
				if err := stripe.ValidatePayloadIgnoringTolerance(body, signing.Sign(keys, signedAt, body), secret); err != nil {
					t.Error(err)
				}
			}
		})
	}
	signers.Wait()
}

func TestEveryCharacterOfASignatureCounts(t *testing.T) {
	keys := keysOf(t, secret)
	altered := func(text string, i int) string { return text[:i] + string(text[i]^1) + text[i+1:] }

	header := signing.Sign(keys, signedAt, body)
	for i := range header {
		if signing.Verify(keys, altered(header, i), body, signedAt, signing.DefaultTolerance) == nil {
			t.Errorf("Verify accepted %q", altered(header, i))
		}
	}
	genuine := standardHeaders(keys, signedAt, body)
	for i := range genuine.Signature {
		headers := genuine
		headers.Signature = altered(genuine.Signature, i)
		if signing.VerifyStandard(keys, headers, body, signedAt, signing.DefaultTolerance) == nil {
			t.Errorf("VerifyStandard accepted %q", headers.Signature)
		}
	}
}

func TestBodiesAndIDsOfEveryLengthAroundAHashBlockAreSignedWhole(t *testing.T) {
	keys := keysOf(t, secret)
	library := standardLibrary(t, keys[0])
	for idLength := 1; idLength <= 140; idLength++ {
		for bodyLength := range 140 {
			id, body := strings.Repeat("i", idLength), []byte(strings.Repeat("0123456789", 14)[:bodyLength])
			want, err := library.Sign(id, signedAt, body)
			if got := signing.SignStandard(keys, id, signedAt, body); err != nil || got != want {
				t.Fatalf("id of %d bytes, body of %d: got %s, want %s (%v)", idLength, bodyLength, got, want, err)
			}
		}
	}
}

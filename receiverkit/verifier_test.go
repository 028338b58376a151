package receiverkit_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/receiverkit"
	"github.com/pombo/pombo/receiverkit/internal/testkit"
	"github.com/pombo/pombo/receiverkit/receivertest"
	"github.com/pombo/pombo/signing"
)

const (
	secret      = testkit.Secret
	otherSecret = "the secret before the rotation"

	// awkwardData changes if anything decodes it and encodes it again.
	awkwardData = "{\"z\":1, \"a\":1.10,\"n\":9007199254740993,\"s\":\"🕊\u2028<&>\\u0000\"}"
)

type provider struct {
	verifier          func(secrets ...string) (*receiverkit.Verifier, error)
	sender            func(secret string) receivertest.Sender
	timed, coversBody bool
}

var providers = map[string]provider{
	"Pombo":      {receiverkit.Pombo, receivertest.Pombo, true, true},
	"PomboRaw":   {receiverkit.PomboRaw, receivertest.PomboRaw, true, true},
	"Stripe":     {receiverkit.Stripe, receivertest.Stripe, true, true},
	"Standard":   {receiverkit.Standard, receivertest.Standard, true, true},
	"GitHub":     {receiverkit.GitHub, receivertest.GitHub, false, true},
	"Profile":    profile(signing.Builtin("svix"), receiverkit.Profile, receivertest.Profile),
	"ProfileRaw": profile(signing.Builtin("stripe"), receiverkit.ProfileRaw, receivertest.ProfileRaw),
	"HexHMAC": {
		verifier: func(secrets ...string) (*receiverkit.Verifier, error) {
			return receiverkit.HexHMAC("X-Mac", secrets...)
		},
		sender:     func(secret string) receivertest.Sender { return receivertest.HexHMAC("X-Mac", secret) },
		coversBody: true,
	},
	"Token": {
		verifier: func(tokens ...string) (*receiverkit.Verifier, error) { return receiverkit.Token("X-Word", tokens...) },
		sender:   func(token string) receivertest.Sender { return receivertest.Token("X-Word", token) },
	},
}

func profile(
	scheme *signing.Scheme, verifier func(*signing.Scheme, ...string) (*receiverkit.Verifier, error), sender func(*signing.Scheme, string) receivertest.Sender,
) provider {
	return provider{
		func(secrets ...string) (*receiverkit.Verifier, error) { return verifier(scheme, secrets...) },
		func(secret string) receivertest.Sender { return sender(scheme, secret) },
		true, true,
	}
}

func pair(name string) (*receiverkit.Verifier, receivertest.Sender) {
	return testkit.Must(providers[name].verifier(secret)), providers[name].sender(secret)
}

func verify(verifier *receiverkit.Verifier, req *http.Request) (receiverkit.Event, error) {
	return verifier.Verify(req.Header, testkit.Must(io.ReadAll(req.Body)), time.Now())
}

func withHeader(req *http.Request, name, value string) *http.Request {
	req.Header.Set(name, value)
	return req
}

func TestEveryProviderTellsGenuineFromForged(t *testing.T) {
	for name, p := range providers {
		t.Run(name, func(t *testing.T) {
			verifier, sender := testkit.Must(p.verifier(otherSecret, secret)), p.sender(secret)
			expect := func(what string, req *http.Request, want error) {
				if _, err := verify(verifier, req); !errors.Is(err, want) {
					t.Errorf("%s: got %v, want %v", what, err, want)
				}
			}
			var event receivertest.Event

			expect("signed", sender.Signed(event), nil)
			expect("the older secret", p.sender(otherSecret).Signed(event), nil)
			expect("a wrong secret", p.sender("a guess").Signed(event), signing.ErrMismatch)
			expect("unsigned", sender.Unsigned(event), signing.ErrNoSignature)
			expect("broken JSON", sender.Signed(receivertest.Event{Body: `{"id":"evt_1"`}), receiverkit.ErrMalformed)
			if p.coversBody {
				expect("tampered", sender.Tampered(event), signing.ErrMismatch)
			}
			if p.timed {
				expect("stale", sender.Stale(event), signing.ErrTooOld)
				expect("from the future", sender.SignedAt(event, time.Now().Add(time.Hour)), signing.ErrTooNew)
			}
		})
	}
}

func TestNoVerifierIsBuiltWithAnEmptySecret(t *testing.T) {
	for name, p := range providers {
		for _, secrets := range [][]string{nil, {""}, {secret, ""}, {" \n"}} {
			if _, err := p.verifier(secrets...); !errors.Is(err, signing.ErrEmptySecret) {
				t.Errorf("%s(%q): got %v", name, secrets, err)
			}
		}
	}
}

func TestASecretMayKeepTheLineEndOfItsFile(t *testing.T) {
	for name, p := range providers {
		if _, err := verify(testkit.Must(p.verifier(secret+"\r\n")), p.sender(secret).Signed(receivertest.Event{})); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestEventsAreReadWithTheirDataUntouched(t *testing.T) {
	sent := receivertest.Event{ID: "evt_1", Tenant: "acme", Type: "invoice.paid", Time: time.Unix(1798900000, 0), Data: awkwardData}
	for name, want := range map[string]receiverkit.Event{
		"Pombo":    {Source: "pombo", Tenant: "acme", Type: sent.Type, Time: sent.Time},
		"Stripe":   {Source: "stripe", Tenant: "acme", Type: sent.Type, Time: sent.Time},
		"Standard": {Source: "standard", Tenant: "acme", Type: sent.Type, Time: sent.Time},
		"GitHub":   {Source: "github", Type: sent.Type},
		"PomboRaw": {Source: "pombo"},
	} {
		verifier, sender := pair(name)
		got, err := verify(verifier, sender.Signed(sent))
		want.ID = sent.ID
		if err != nil || got.Key() != want.Key() || got.Type != want.Type || !got.Time.Equal(want.Time) || string(got.Data) != awkwardData {
			t.Errorf("%s: got %s, %q, %v, %s, %v", name, got.Key(), got.Type, got.Time, got.Data, err)
		}
	}
}

func TestEnvelopes(t *testing.T) {
	verifier, sender := pair("Pombo")
	const malformed = ""
	for body, want := range map[string]string{
		`{"id":"a","tenant":"t","data":null}`:       "pombo/t/a",
		`{"id":"a","ID":"b","type":7,"data":[]}`:    "pombo//a",
		`{"id":9007199254740993}`:                   "pombo//9007199254740993",
		"\uFEFF{\"id\":\"a\"}\r\n":                  "pombo//a",
		`{"tenant":"a/b","id":"c"}`:                 "pombo/a%2Fb/c",
		`{"tenant":"a","id":"b/c"}`:                 "pombo/a/b%2Fc",
		`{"id":"a"} {}`:                             malformed,
		`["a"]`:                                     malformed,
		`{"id":null}`:                               malformed,
		`{"id":{}}`:                                 malformed,
		`{"id":"a\nhandled b"}`:                     malformed,
		`{"id":"a","type":"\u001b[2J"}`:             malformed,
		`{"id":"a","tenant":"\u0000"}`:              malformed,
		`{"id":"` + strings.Repeat("a", 257) + `"}`: malformed,
	} {
		event, err := verify(verifier, withHeader(sender.Signed(receivertest.Event{Body: body}), "Webhook-Signature", ""))
		if want == malformed && !errors.Is(err, receiverkit.ErrMalformed) || want != malformed && event.Key() != want {
			t.Errorf("%s: got %s, %v; want %q", body, event.Key(), err, want)
		}
	}
}

func TestPomboTakesNoIDFromAnUnsignedHeader(t *testing.T) {
	verifier, sender := pair("Pombo")
	replay := withHeader(sender.Signed(receivertest.Event{ID: "evt_1"}), "Webhook-Id", "evt_2")

	if event, err := verify(verifier, replay); err != nil || event.ID != "evt_1" {
		t.Errorf("got %q, %v", event.ID, err)
	}
}

func TestPomboDoesNotMistakeARawBodysIDForTheEvents(t *testing.T) {
	verifier, _ := pair("Pombo")
	raw := receivertest.PomboRaw(secret).Signed(receivertest.Event{ID: "evt_1", Data: `{"id":"invoice_7"}`})

	if _, err := verify(verifier, raw); !errors.Is(err, receiverkit.ErrMalformed) || !strings.Contains(err.Error(), "PomboRaw") {
		t.Errorf("got %v", err)
	}
}

func TestIDsOfSendersThatSignNone(t *testing.T) {
	const body = `{"id":"pay_1","event_id":"evt_1"}`
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(body)))
	verifier, sender := pair("HexHMAC")

	for want, verifier := range map[string]*receiverkit.Verifier{
		hash:         verifier,
		"delivery_1": verifier.WithIDField("absent").WithIDHeader("X-Delivery"),
		"evt_1":      verifier.WithIDField("absent", "event_id").WithIDHeader("X-Delivery"),
	} {
		event, err := verify(verifier, withHeader(sender.Signed(receivertest.Event{Body: body}), "X-Delivery", "delivery_1"))
		if err != nil || event.ID != want {
			t.Errorf("got %q, %v; want %q", event.ID, err, want)
		}
	}

	github, sender := pair("GitHub")
	if event, err := verify(github.WithIDHeader(""), sender.Signed(receivertest.Event{Body: body})); err != nil || event.ID != hash {
		t.Errorf("GitHub without its header: got %q, %v", event.ID, err)
	}
}

func TestBodiesThatAreNotJSON(t *testing.T) {
	verifier, sender := pair("HexHMAC")
	event, err := verify(verifier, withHeader(sender.Signed(receivertest.Event{Body: "<paid/>"}), "Content-Type", "text/xml"))
	if err != nil || string(event.Body) != "<paid/>" || event.Data != nil {
		t.Errorf("XML: got %q, %q, %v", event.Body, event.Data, err)
	}

	verifier, sender = pair("GitHub")
	form := sender.Signed(receivertest.Event{Body: "payload=" + url.QueryEscape(awkwardData)})
	event, err = verify(verifier, withHeader(form, "Content-Type", "application/x-www-form-urlencoded"))
	if err != nil || string(event.Data) != awkwardData {
		t.Errorf("GitHub's form: got %q, %v", event.Data, err)
	}
}

func TestStandardTakesSvixHeaders(t *testing.T) {
	verifier, sender := pair("Standard")
	req := sender.Signed(receivertest.Event{ID: "msg_1"})
	for _, name := range []string{"Id", "Timestamp", "Signature"} {
		req.Header.Set("Svix-"+name, req.Header.Get("Webhook-"+name))
		req.Header.Del("Webhook-" + name)
	}

	if event, err := verify(verifier, withHeader(req, "Webhook-Id", "unsigned")); err != nil || event.ID != "msg_1" {
		t.Errorf("got %q, %v", event.ID, err)
	}
}

func TestWithMethodsChangeOnlyTheCopy(t *testing.T) {
	original, sender := pair("Pombo")
	changed := original.WithSource("billing").WithHeader("Acme-Signature").WithTolerance(time.Hour)
	req := sender.Stale(receivertest.Event{})
	req.Header.Set("Acme-Signature", req.Header.Get("X-Signature"))
	req.Header.Del("X-Signature")

	if event, err := verify(changed, req); err != nil || event.Source != "billing" {
		t.Errorf("the copy: got %q, %v", event.Source, err)
	}
	if _, err := verify(original, sender.Stale(receivertest.Event{})); !errors.Is(err, signing.ErrTooOld) {
		t.Errorf("the original: got %v", err)
	}
}

func TestATokenDoesNotReachTheHandler(t *testing.T) {
	verifier, sender := pair("Token")
	event, err := verify(verifier, sender.Signed(receivertest.Event{}))
	if err != nil || event.Header.Get("X-Word") != "" || event.Header.Get("Content-Type") == "" {
		t.Errorf("got %v, %v", event.Header, err)
	}
}

// FuzzSignedBodies checks that whatever a sender signs is either a usable event or malformed.
func FuzzSignedBodies(f *testing.F) {
	for _, seed := range []string{`{"id":"a","data":{"object":1},"created":1e9}`, "payload=%7B%7D", "payload=%", `{"id":"\u001b"}`, "null"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, body string) {
		for name := range providers {
			verifier, sender := pair(name)
			event, err := verify(verifier, sender.Signed(receivertest.Event{Body: body}))
			if err != nil && !errors.Is(err, receiverkit.ErrMalformed) {
				t.Fatalf("%s: %v", name, err)
			}
			if err == nil && (event.ID == "" || strings.Count(event.Key(), "/") != 2 || strings.ContainsAny(event.ID+event.Type, "\x00\n\x1b")) {
				t.Fatalf("%s: accepted id %q, type %q", name, event.ID, event.Type)
			}
		}
	})
}

// BenchmarkPombo separates checking a 1 KiB request's signature from also parsing its JSON.
func BenchmarkPombo(b *testing.B) {
	verifier, sender := pair("Pombo")
	req := sender.Signed(receivertest.Event{Data: `"` + strings.Repeat("x", 900) + `"`})
	body, now := testkit.Must(io.ReadAll(req.Body)), time.Now()

	b.Run("Authenticate", func(b *testing.B) {
		for b.Loop() {
			if err := verifier.Authenticate(req.Header, body, now); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("Verify", func(b *testing.B) {
		for b.Loop() {
			testkit.Must(verifier.Verify(req.Header, body, now))
		}
	})
}

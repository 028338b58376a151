package signing_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/signing"
)

var message = signing.Message{ID: eventID, Tenant: "idp|acme", Type: "invoice.paid", Time: signedAt, Body: body}

func acmeProfile() signing.Profile {
	return signing.Profile{
		Algorithm: "hmac-sha512", Content: "{timestamp_ms}\n{tenant}\n{body}", Encoding: "base64", Separator: ",v1=",
		Headers: map[string]string{"x-acme-SIGNATURE": "t={timestamp_ms},v1={signature}", "X-Acme-Event": "{tenant}/{type}", "X-Acme-Time": "{timestamp}"},
	}
}

func schemeOf(t testing.TB, profile signing.Profile) *signing.Scheme {
	t.Helper()
	scheme, err := signing.NewScheme(profile)
	if err != nil {
		t.Fatal(err)
	}
	return scheme
}

func everyScheme(t testing.TB) map[string]*signing.Scheme {
	t.Helper()
	schemes := map[string]*signing.Scheme{"acme": schemeOf(t, acmeProfile())}
	for _, name := range signing.BuiltinNames() {
		schemes[name] = signing.Builtin(name)
	}
	return schemes
}

func signed(keys []*signing.Key, m signing.Message, schemes ...*signing.Scheme) http.Header {
	header := http.Header{}
	for _, scheme := range schemes {
		scheme.Sign(header, keys, m)
	}
	return header
}

func TestThePomboSchemeSendsTheReleasedHeaders(t *testing.T) {
	keys := keysOf(t, secret, otherSecret, "whsec_bm8gcGFkZGluZyBvbiB0aGlzIG9uZSE")
	scheme, err := signing.Pombo("Acme-Signature")
	if err != nil {
		t.Fatal(err)
	}
	want := asHTTP(standardHeaders(keys, signedAt, body))
	want["Acme-Signature"], want["X-Timestamp"] = []string{signing.Sign(keys, signedAt, body)}, []string{"1798900000"}
	if got := signed(keys, message, scheme); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPomboRefusesTheHeadersOfOtherFormats(t *testing.T) {
	for name, want := range map[string]string{
		"Svix-Signature": "svix", "svix-id": "svix", "X-Hub-Signature-256": "github", "Webhook-Id": "pombo", "Host": "pombo's", "a b": "not a header",
		"Stripe-Signature": "", "x-signature": "",
	} {
		if _, err := signing.Pombo(name); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

func TestEachSchemeVerifiesWhatItSigns(t *testing.T) {
	keys := keysOf(t, secret, "short")
	for name, scheme := range everyScheme(t) {
		header := signed(keys, message, scheme)
		check := func(what string, keys []*signing.Key, header http.Header, body []byte, age time.Duration, want error, unless bool) {
			if unless {
				want = nil
			}
			if _, err := scheme.Verify(header, keys, body, signedAt.Add(age), signing.DefaultTolerance); !errors.Is(err, want) {
				t.Errorf("%s, %s: got %v, want %v", name, what, err, want)
			}
		}
		check("oldest key", keys[:1], header, body, 0, nil, false)
		check("newest key", keys[1:], header, body, 0, signing.ErrMismatch, !scheme.OneSignature())
		check("another key", keysOf(t, otherSecret), header, body, 0, signing.ErrMismatch, false)
		check("public key", keysOf(t, keys[1].PublicKey()), header, body, 0, signing.ErrMismatch, name == "ed25519")
		check("another body", keys, header, body[1:], 0, signing.ErrMismatch, false)
		check("no headers", keys, nil, body, 0, signing.ErrNoSignature, false)
		check("old", keys, header, body, time.Hour, signing.ErrTooOld, scheme.OpenToReplay())
		check("early", keys, header, body, -time.Hour, signing.ErrTooNew, scheme.OpenToReplay())

		public := keysOf(t, keys[0].PublicKey())
		check("forged with the public key", public, signed(public, message, scheme), body, 0, signing.ErrMismatch, false)
		if len(header) != len(scheme.HeaderNames()) || header[scheme.HeaderNames()[0]] == nil {
			t.Errorf("%s sets %q, and names %q", name, header, scheme.HeaderNames())
		}
		if scheme.OpenToReplay() != (name == "github") || scheme.OneSignature() != (name == "github") {
			t.Errorf("%s: open to replay is %t, and one signature is %t", name, scheme.OpenToReplay(), scheme.OneSignature())
		}
	}
}

func TestVerifyTrustsOnlyWhatIsSigned(t *testing.T) {
	keys, scheme := keysOf(t, secret), schemeOf(t, acmeProfile())
	header := signed(keys, message, scheme)

	got, err := scheme.Verify(header, keys, body, signedAt, time.Minute)
	if want := (signing.Message{Tenant: message.Tenant, Time: signedAt, Body: body}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	header.Set("X-Acme-Time", "1798903600")
	if _, err := scheme.Verify(header, keys, body, signedAt.Add(time.Hour), time.Minute); !errors.Is(err, signing.ErrTooOld) {
		t.Errorf("a replay with a fresh unsigned time: got %v", err)
	}
}

func TestAnEventCannotBreakOutOfAHeader(t *testing.T) {
	keys := keysOf(t, secret)
	hostile := signing.Message{ID: "a\r\nHost: b", Tenant: "\",v1=\x00", Type: "é; \xff", Time: signedAt, Body: body}
	for name, scheme := range everyScheme(t) {
		header := signed(keys, hostile, scheme)
		for _, values := range header {
			if strings.ContainsFunc(values[0], func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == ';' }) {
				t.Errorf("%s: %q", name, values)
			}
		}
		if _, err := scheme.Verify(header, keys, body, signedAt, time.Minute); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestABadProfileIsRefusedByItsField(t *testing.T) {
	for want, change := range map[string]func(*signing.Profile){
		"algorithm: ":                           func(p *signing.Profile) { p.Algorithm = "md5" },
		"encoding: ":                            func(p *signing.Profile) { p.Encoding = "" },
		"separator: ":                           func(p *signing.Profile) { p.Separator = "\n" },
		"content: must hold {body}":             func(p *signing.Profile) { p.Content = "{id}" },
		"content: {signature} is not":           func(p *signing.Profile) { p.Content += "{signature}" },
		"content: { Id } is not":                func(p *signing.Profile) { p.Content += "{ Id }" },
		"headers: one must hold {signature}":    func(p *signing.Profile) { p.Headers = nil },
		"headers: one must hold {timestamp_ms}": func(p *signing.Profile) { p.Headers["x-acme-SIGNATURE"] = "{signature}" },
		"headers: A: {body} is not":             func(p *signing.Profile) { p.Headers["A"] = "{body}" },
		"headers: A: must be printable":         func(p *signing.Profile) { p.Headers["A"] = "a\r\nB: b" },
		`headers: "A:" is not`:                  func(p *signing.Profile) { p.Headers["A:"] = "a" },
		"headers: content-length is pombo's":    func(p *signing.Profile) { p.Headers["content-length"] = "1" },
		"headers: x-acme-event is given twice":  func(p *signing.Profile) { p.Headers["x-acme-event"] = "a" },
	} {
		profile := acmeProfile()
		change(&profile)
		if _, err := signing.NewScheme(profile); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSchemesShareWebhookSignatureAndNoOther(t *testing.T) {
	keys, all := keysOf(t, secret), everyScheme(t)
	profile := signing.Profile{Algorithm: "hmac-sha1", Content: "{body}", Encoding: "hex", Headers: map[string]string{"webhook-signature": "v0,{signature}"}}
	together := []*signing.Scheme{schemeOf(t, profile), all["pombo"], all["ed25519"], all["svix"], all["stripe"], all["github"], all["acme"]}
	if err := signing.Clash(together...); err != nil {
		t.Fatal(err)
	}
	header := signed(keys, message, together...)
	if got := strings.Split(header.Get("Webhook-Signature"), " "); len(got) != 3 {
		t.Errorf("got the signatures %q", got)
	}
	for i, scheme := range together {
		if _, err := scheme.Verify(header, keys, body, signedAt, time.Minute); err != nil {
			t.Errorf("scheme %d: %v", i, err)
		}
	}

	for _, name := range []string{"x-signature", "X-Timestamp", "webhook-id"} {
		profile.Headers = map[string]string{name: "{signature}"}
		if err := signing.Clash(all["pombo"], schemeOf(t, profile)); err == nil || !strings.Contains(strings.ToLower(err.Error()), strings.ToLower(name)) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if signing.Clash(all["ed25519"], all["ed25519"]) == nil {
		t.Error("one scheme was accepted twice")
	}
}

func TestAPrivateKeyServesOnlyEd25519(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	encode := base64.StdEncoding.EncodeToString
	for _, raw := range [][]byte{private, private.Seed()} {
		key := keysOf(t, "whsk_"+encode(raw))[0]
		if key.PublicKey() != "whpk_"+encode(public) {
			t.Errorf("got %s", key.PublicKey())
		}
		for name, scheme := range everyScheme(t) {
			if err := scheme.CheckKey(key); errors.Is(err, signing.ErrWrongKey) == (name == "ed25519") {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
	for _, secret := range []string{"whsk_short", "whsk_" + encode(append(private.Seed(), private.Seed()...)), "whpk_" + encode(public)} {
		if err := signing.Builtin("ed25519").CheckKey(keysOf(t, secret)[0]); !errors.Is(err, signing.ErrWrongKey) {
			t.Errorf("%s: got %v", secret, err)
		}
	}
}

// BenchmarkSchemes makes all of an attempt's signature headers.
func BenchmarkSchemes(b *testing.B) {
	keys, m, header := keysOf(b, secret), message, http.Header{}
	m.Body = make([]byte, 1<<10)
	for name, scheme := range everyScheme(b) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				clear(header)
				scheme.Sign(header, keys, m)
			}
		})
	}
}

package receiverkit_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/receiverkit"
	"github.com/pombo/pombo/receiverkit/internal/testkit"
	"github.com/pombo/pombo/receiverkit/receivertest"
	"github.com/pombo/pombo/signing"
)

func TestTimesInTheFormsThatSendersUse(t *testing.T) {
	verifier, sender := pair("HexHMAC")
	read := func(timestamp string) receiverkit.Event {
		return testkit.Must(verify(verifier, sender.Signed(receivertest.Event{Body: `{"timestamp":` + timestamp + `}`})))
	}
	at := time.Unix(1798900020, 0)
	for after, timestamps := range map[time.Duration][]string{
		0: {
			`1798900020`, `"1798900020"`, `1798900020000`, `1798900020000000`, `1798900020000000000`, `1.79890002E9`, `1.79890002e+12`,
			`"2027-01-02T11:27:00-03:00"`, `"2027-01-02T14:27Z"`, `"2027-01-02t14:27:00z"`, `"2027-01-02T15:27+01:00[Europe/Paris]"`,
			`"2027-01-02 14:27:00+00"`, `"2027-01-02 14:27:00+00:00"`, `"2027-01-02T19:57:00+0530"`, `"20270102T142700Z"`,
			`"2027-01-02 14:27:00 UTC"`, `"2027-01-02 11:27:00 -0300"`, `"2027-01-02 14:27:00 +0000 UTC"`, `"2027-01-02 11:27:00 -0300 -03 m=+0.1"`,
			`"Sat, 02 Jan 2027 14:27:00 GMT"`, `"Sat, 2 Jan 2027 15:27:00 +0100"`, `"Sat Jan 02 2027 15:27:00 GMT+0100 (Central European Standard Time)"`,
		},
		500 * time.Millisecond:    {`1798900020.5`, `"1798900020.500"`, `1798900020500.0`, `"2027-01-02 14:27:00.5+00"`, `"2027-01-02T14:27:00,5Z"`},
		123456 * time.Microsecond: {`1798900020.123456`, `1798900020123456`},
	} {
		for _, timestamp := range timestamps {
			if event := read(timestamp); !event.Time.Equal(at.Add(after)) || event.UnreadTime != "" {
				t.Errorf("%s: got %v, with %q unread", timestamp, event.Time, event.UnreadTime)
			}
		}
	}
	for timestamp, unread := range map[string]string{
		`"soon"`: "soon", `-1`: "-1", `1e99`: "1e99", `{"seconds":1}`: `{"seconds":1}`, `null`: "", `""`: "",
		`"2027-01-02T14:27:00"`: "2027-01-02T14:27:00", `"2027-01-02 14:27:00 CST"`: "2027-01-02 14:27:00 CST",
	} {
		if event := read(timestamp); !event.Time.IsZero() || event.UnreadTime != unread {
			t.Errorf("%s: got %v, with %q unread", timestamp, event.Time, event.UnreadTime)
		}
	}
}

func TestStandardReadsASecretAsTheLibrariesDo(t *testing.T) {
	const padded = "whsec_bm8gcGFkZGluZyBvbiB0aGlzIG9uZSE="
	unpadded := strings.TrimSuffix(padded, "=")
	for _, c := range []struct{ sender, receiver string }{
		{padded, unpadded}, {padded, padded + "="}, {padded, strings.TrimPrefix(padded, "whsec_")}, {padded, strings.TrimPrefix(unpadded, "whsec_")},
		{unpadded, unpadded}, // pombo keys such a secret with its text
	} {
		if _, err := verify(testkit.Must(receiverkit.Standard(c.receiver)), receivertest.Standard(c.sender).Signed(receivertest.Event{})); err != nil {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestGitHubsLargestPayloadFitsTheDefaults(t *testing.T) {
	verifier, sender := pair("GitHub")
	ignore := func(context.Context, receiverkit.Event) error { return nil }
	sized := func(size int) *http.Request {
		return sender.Signed(receivertest.Event{Data: `"` + strings.Repeat("x", size-2) + `"`})
	}
	receiver := receiverkit.New(verifier, ignore, receiverkit.Options{Logger: testkit.Quiet})
	testkit.Expect(t, receiver, sized(25<<20), 200)
	testkit.Expect(t, receiver, sized(25<<20+1), 413)
	testkit.Expect(t, receiverkit.New(verifier, ignore, receiverkit.Options{MaxBodyBytes: 10, Logger: testkit.Quiet}), sized(11), 413)
}

func TestACustomProfile(t *testing.T) {
	scheme := testkit.Must(signing.NewScheme(signing.Profile{
		Algorithm: "hmac-sha1", Content: "{tenant}:{id}:{body}", Encoding: "base64",
		Headers: map[string]string{"x-acme-sig": "id={id};sig={signature}", "x-acme-event": "{type}"},
	}))
	sent := receivertest.Event{ID: "e1", Tenant: "acme", Type: "a.b", Data: awkwardData}
	event, err := verify(testkit.Must(receiverkit.Profile(scheme, secret)), receivertest.Profile(scheme, secret).Signed(sent))
	if err != nil || event.Key() != "pombo/acme/e1" || event.Type != "a.b" || string(event.Data) != awkwardData {
		t.Errorf("got %+v, %v", event, err)
	}
}

func TestAPublicKeyVerifiesOnlyEd25519(t *testing.T) {
	public, scheme := testkit.Must(signing.NewKey(secret)).PublicKey(), signing.Builtin("ed25519")
	for _, verifier := range []*receiverkit.Verifier{testkit.Must(receiverkit.Standard(public)), testkit.Must(receiverkit.Profile(scheme, public+"\n"))} {
		event := receivertest.Event{Tenant: "acme"}
		testkit.Must(verify(verifier, receivertest.Profile(scheme, secret).Signed(event)))
		if _, err := verify(verifier, receivertest.Standard(public).Signed(event)); !errors.Is(err, signing.ErrMismatch) {
			t.Errorf("an HMAC keyed with the public key: got %v", err)
		}
	}
	_, pomboErr := receiverkit.Pombo(public)
	_, cutErr := receiverkit.Profile(scheme, public[:20])
	if !errors.Is(pomboErr, signing.ErrWrongKey) || !errors.Is(cutErr, signing.ErrWrongKey) {
		t.Errorf("got %v and %v", pomboErr, cutErr)
	}
}

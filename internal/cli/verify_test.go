package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/signing"
)

const (
	exampleSecret = "whsec_ZXhhbXBsZS1vbmx5LW5vdC1hLXJlYWwtc2VjcmV0ISE="
	envelope      = `{"id":"e1","tenant":"acme","type":"a","timestamp":"2027-01-02T10:00:00Z","data":{"z":1,"a":1.10}}`
)

func TestSignAndVerifyAgreeWithTheService(t *testing.T) {
	t.Parallel()
	service, receiver := testkit.Start(t), testkit.NewReceiver(t)
	sh := plainShell(t).with("--secret", service.Subscribe("acme", receiver.URL).Secret+"\n")
	service.Publish("acme", "a", awkwardData)
	request := receiver.Await(1)[0]
	body, timestamp := fileWith(t, request.Body), request.Header.Get("X-Timestamp")

	signed := decode[map[string]string](sh, "sign", body, "--timestamp", timestamp)
	for _, name := range []string{"X-Signature", "X-Timestamp", "Webhook-Id", "Webhook-Timestamp", "Webhook-Signature"} {
		if signed[name] != request.Header.Get(name) {
			t.Errorf("%s: got %q, and the service sent %q", name, signed[name], request.Header.Get(name))
		}
	}

	var saved strings.Builder
	_ = request.Header.Write(&saved)
	for _, flags := range [][]string{
		{"--signature", signed["X-Signature"]},
		{"--signature", " x-signature: " + signed["X-Signature"]},
		{"--signature", signed["Webhook-Signature"], "--id", request.EventID, "--timestamp", timestamp},
		{"--headers", fileWith(t, "\ufeff"+saved.String())},
		{"--headers", fileWith(t, strings.ReplaceAll(saved.String(), "\n", ""))},
		{"--headers", fileWith(t, sh.ok("sign", body)), "--signature-header", "X-Absent"},
	} {
		holds(t, sh.with(flags...).reading(request.Body).ok("verify"), "The signature is valid.")
	}
}

func TestSignAndVerifyKnowEveryProfile(t *testing.T) {
	sh := func() shell { return plainShell(t).reading(envelope) }
	sign := func(profile string) string { return sh().ok("sign", "--secret", exampleSecret, "--signing", profile) }
	for _, name := range signing.BuiltinNames() {
		headers := sign(name)
		file := fileWith(t, headers)
		holds(t, sh().ok("verify", "--secret", exampleSecret, "--headers", file), "valid")
		holds(t, sh().fails("verify", "--secret", "another", "--headers", file), "the secret is most likely wrong")
		holds(t, sh().reading(envelope+"\n").fails("verify", "--secret", exampleSecret, "--headers", file), "gained a newline")

		signature := regexp.MustCompile(`(?i)signature(?:-256)?: (.*)`).FindStringSubmatch(headers)[1]
		timestamp := regexp.MustCompile(`(?i)timestamp: (.*)|$`).FindStringSubmatch(headers)[1]
		holds(t, sh().ok("verify", "--secret", exampleSecret, "--signature", signature, "--id=e1", "--timestamp="+timestamp), "valid")
	}

	public := testkit.Must(signing.NewKey(exampleSecret))(t).PublicKey()
	holds(t, sh().ok("verify", "--secret", public, "--headers", fileWith(t, sign("pombo,ed25519"))), "valid")
	holds(t, sh().fails("verify", "--secret", public, "--headers", fileWith(t, sign("pombo"))), "verifies only the ed25519 profile")
	holds(t, sh().fails("sign", "--secret", public), "cannot sign")
	holds(t, sh().fails("sign", "--secret", exampleSecret, "--signing", "svixx"), "pombo, svix, stripe")
	holds(t, sign("github"), "X-GitHub-Event: a ", "X-GitHub-Delivery: e1 ")

	own := fileWith(t, "\ufeff"+`{"name":"acme","algorithm":"hmac-sha1","content":"{body}","encoding":"hex","headers":{"x-acme":"{tenant} {signature}"}}`)
	holds(t, sign(own), "x-acme: acme ")
	holds(t, sh().ok("verify", "--secret", exampleSecret, "--signing", own, "--headers", fileWith(t, sign(own))), "valid")
}

func TestVerifySaysWhy(t *testing.T) {
	var indented bytes.Buffer
	_ = json.Indent(&indented, []byte(envelope), "", "  ")
	sorted := `{"data":{"a":1.1,"z":1},"id":"e1","tenant":"acme","timestamp":"2027-01-02T10:00:00Z","type":"a"}`

	for _, c := range []struct {
		signed, body, secret string
		age                  time.Duration
		want                 string
	}{
		{envelope, envelope, exampleSecret, time.Hour, "the secret and the body are right, but the timestamp is stale"},
		{envelope, envelope, exampleSecret, -time.Hour, "from the future"},
		{envelope, envelope + "\n", exampleSecret, time.Hour, "the secret is right, but the body gained a newline at its end;"},
		{envelope + "\n", envelope, exampleSecret, 0, "the body lost the newline"},
		{"[1,\n2]", "\ufeff[1,\r\n2]", exampleSecret, 0, "byte order mark or as UTF-16, and had its line endings changed to CRLF;"},
		{envelope, indented.String(), exampleSecret, 0, "the secret is right, but the body was re-serialised"},
		{envelope, sorted, exampleSecret, 0, "the body was re-serialised: pombo writes"},
		{envelope, envelope, `"` + exampleSecret + `"`, 0, "the secret has quotes around it"},
		{envelope, envelope, strings.TrimPrefix(exampleSecret, "whsec_"), 0, "lacks its whsec_ prefix"},
		{envelope, "", exampleSecret, 0, "the body is empty"},
		{envelope, envelope, "another subscription's", 0, "the secret is most likely wrong"},
	} {
		headers := plainShell(t).reading(c.signed).ok("sign", "--secret", exampleSecret, "--timestamp", fmt.Sprint(time.Now().Add(-c.age).Unix()))
		sh := plainShell(t).with("--secret", c.secret, "--headers", fileWith(t, headers))
		holds(t, sh.reading(c.body).fails("verify"), c.want)
		holds(t, sh.reading(c.body).fails("verify", "--signature-header", "X-Absent"), c.want)
	}

	sh := plainShell(t).with("--secret", exampleSecret)
	holds(t, sh.fails("verify", "--signature", "5257a869"), "malformed", "t=<seconds>,v1=<hex>")
	holds(t, sh.fails("verify", "--signature", "v1,AAAA"), "--id and --timestamp")
	holds(t, plainShell(t).fails("sign", "--secret", " "), "secret is empty")
	verdict := sh.reading(envelope).start("verify", "--signature", "t=1,v1=00", "--json")
	verdict.wait()
	holds(t, verdict.out.String(), `{"valid":false,"reason":"the secret is most likely wrong`)
}

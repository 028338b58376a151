package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/signing"
)

type verifyCommand struct {
	signedBody
	Signature string         `xor:"signature" required:"" placeholder:"VALUE" help:"The value of the signature's header: t=...,v1=..., v1,..., v1a,... or sha256=..."`
	Headers   string         `xor:"signature" required:"" placeholder:"FILE" help:"A file of the request's headers, one to a line, instead of --signature."`
	ID        string         `placeholder:"ID" help:"The value of Webhook-Id, to go with a Webhook-Signature."`
	Timestamp string         `placeholder:"SECONDS" help:"The value of Webhook-Timestamp, to go with a Webhook-Signature."`
	Tolerance input.Duration `default:"5m" help:"How far the signature's time may be from now."`
	format
}

func (verifyCommand) Help() string {
	return `It tells a built-in signing profile from the headers. If the signature fails, it tries the usual mistakes to tell which one was made: a stale timestamp, a body that gained a newline or was re-serialised, or the wrong secret.

Examples:

	pombo verify --secret "$SECRET" --signature 't=1798884000,v1=5257a8...' body.json
	pombo verify --secret "$SECRET" --headers headers.txt --tolerance 7d body.json`
}

// verifier checks one request's signature against a body.
type verifier func(keys []*signing.Key, body []byte) error

func (c verifyCommand) Run(term terminal) error {
	verify, err := c.verifier(term)
	if err != nil {
		return err
	}
	keys, body, err := c.read(term)
	if err != nil {
		return err
	}
	var verdict struct {
		Valid  bool   `json:"valid"`
		Reason string `json:"reason,omitzero"`
	}
	if err = verify(keys, body); err != nil {
		verdict.Reason = diagnose(err, verify, c.Secret, body)
		err = errors.New(verdict.Reason)
	}
	if verdict.Valid = err == nil; c.JSON {
		return cmp.Or(term.printJSON(verdict), err)
	}
	if verdict.Valid {
		term.printf("The signature is valid.")
	}
	return err
}

func (c verifyCommand) verifier(term terminal) (verifier, error) {
	header, err := c.header(term)
	if err != nil {
		return nil, err
	}
	for name, value := range map[string]string{"Webhook-Id": c.ID, "Svix-Id": c.ID, "Webhook-Timestamp": c.Timestamp, "Svix-Timestamp": c.Timestamp} {
		if value != "" {
			header.Set(name, value)
		}
	}
	if len(c.Signing) == 0 {
		if c.Signing, err = c.profileOf(header); err != nil {
			return nil, err
		}
	}
	schemes, err := c.schemes(term)
	if err != nil {
		return nil, err
	}
	if header.Get(c.SignatureHeader) != "" && slices.Equal(c.Signing, []string{"pombo"}) {
		header.Del("Webhook-Signature") // or a good one would hide a fault in the signature that most receivers check
	}
	now := time.Now()
	return func(keys []*signing.Key, body []byte) error {
		for _, scheme := range schemes {
			_, err := scheme.Verify(header, keys, body, now, time.Duration(c.Tolerance))
			if err != nil {
				return cmp.Or(scheme.CheckVerifyingKey(keys[0]), err)
			}
		}
		return nil
	}, nil
}

// profileOf tells the built-in profile from the headers that a request has.
func (c verifyCommand) profileOf(header http.Header) ([]string, error) {
	standard, hasKeyPair := header.Get("Webhook-Signature"), slices.ContainsFunc(c.Secret, ed25519Key.MatchString)
	name, prefix := "pombo", ""
	switch {
	case strings.Contains(standard, "v1a,") && (hasKeyPair || !strings.Contains(standard, "v1,")):
		name, prefix = "ed25519", "Webhook"
	case header.Get(c.SignatureHeader) != "":
	case standard != "":
		prefix = "Webhook"
	case header.Get("Svix-Signature") != "":
		name, prefix = "svix", "Svix"
	case header.Get("Stripe-Signature") != "":
		name = "stripe"
	case header.Get("X-Hub-Signature-256") != "":
		name = "github"
	default:
		return nil, fmt.Errorf("there is no value of %s, Webhook-Signature or another built-in profile's header to check; "+
			"for a profile of your own, give its file as --signing", c.SignatureHeader)
	}
	if prefix != "" && (header.Get(prefix+"-Id") == "" || header.Get(prefix+"-Timestamp") == "") {
		return nil, fmt.Errorf("a %[1]s-Signature covers %[1]s-Id and %[1]s-Timestamp too; give them as --id and --timestamp", prefix)
	}
	return []string{name}, nil
}

var ed25519Key = regexp.MustCompile(`^\s*wh[ps]k_`)

// headerLine also finds a header in what curl -v prints.
var headerLine = regexp.MustCompile(`(?:^|[\r\n])[<> \t]*([\w-]+):([^\r\n]*)`)

func (c verifyCommand) header(term terminal) (http.Header, error) {
	header := http.Header{}
	if c.Headers == "" {
		signature := strings.TrimSpace(c.Signature)
		if pasted := headerLine.FindStringSubmatch(signature); pasted != nil {
			signature = strings.TrimSpace(pasted[2])
			header.Set(pasted[1], signature)
		}
		for _, name := range c.headersFor(signature) {
			header.Set(name, signature)
		}
		return header, nil
	}
	if c.Headers == "-" && c.File == "-" {
		return nil, errors.New("the headers and the body cannot both be standard input; name a file for one")
	}
	text, err := term.readAll(c.Headers)
	for _, line := range headerLine.FindAllStringSubmatch(string(input.Text(text)), -1) {
		header.Add(line[1], strings.TrimSpace(line[2]))
	}
	return header, err
}

// headersFor names the headers in which the built-in profiles put a signature of this form.
func (c verifyCommand) headersFor(signature string) []string {
	switch {
	case strings.HasPrefix(signature, "v1,"), strings.HasPrefix(signature, "v1a,"):
		return []string{"Webhook-Signature", "Svix-Signature"}
	case strings.HasPrefix(signature, "sha256="):
		return []string{"X-Hub-Signature-256"}
	default:
		return []string{c.SignatureHeader, "Stripe-Signature"}
	}
}

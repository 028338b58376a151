package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/signing"
)

type verifyCommand struct {
	signedBody
	Signature string         `xor:"signature" required:"" placeholder:"VALUE" help:"The value of X-Signature (t=...,v1=...), or of Webhook-Signature (v1,...)."`
	Headers   string         `xor:"signature" required:"" placeholder:"FILE" help:"A file of the request's headers, one to a line, instead of --signature."`
	ID        string         `placeholder:"ID" help:"The value of Webhook-Id, to go with a Webhook-Signature."`
	Timestamp string         `placeholder:"SECONDS" help:"The value of Webhook-Timestamp, to go with a Webhook-Signature."`
	Tolerance input.Duration `default:"5m" help:"How far the signature's time may be from now."`
	format
}

func (verifyCommand) Help() string {
	return `If the signature fails, it tries the usual mistakes to tell which one was made: a stale timestamp, a body that gained a newline or was re-serialised, or the wrong secret.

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
	now, tolerance := time.Now(), time.Duration(c.Tolerance)
	if signature := header.Get(c.SignatureHeader); signature != "" {
		return func(keys []*signing.Key, body []byte) error {
			return signing.Verify(keys, signature, body, now, tolerance)
		}, nil
	}
	standard := signing.StandardHeaders{
		ID: cmp.Or(c.ID, header.Get("Webhook-Id")), Timestamp: cmp.Or(c.Timestamp, header.Get("Webhook-Timestamp")), Signature: header.Get("Webhook-Signature"),
	}
	switch {
	case standard.Signature == "":
		return nil, fmt.Errorf("there is no value of %s or Webhook-Signature to check", c.SignatureHeader)
	case standard.ID == "" || standard.Timestamp == "":
		return nil, errors.New("a Webhook-Signature covers Webhook-Id and Webhook-Timestamp too; give them as --id and --timestamp")
	}
	return func(keys []*signing.Key, body []byte) error {
		return signing.VerifyStandard(keys, standard, body, now, tolerance)
	}, nil
}

// headerLine also finds a header in what curl -v prints.
var headerLine = regexp.MustCompile(`(?:^|[\r\n])[<> \t]*([\w-]+):([^\r\n]*)`)

func (c verifyCommand) header(term terminal) (http.Header, error) {
	header := http.Header{}
	if c.Headers == "" {
		signature, name := strings.TrimSpace(c.Signature), c.SignatureHeader
		if pasted := headerLine.FindStringSubmatch(signature); pasted != nil {
			signature = strings.TrimSpace(pasted[2])
		}
		if strings.HasPrefix(signature, "v1,") {
			name = "Webhook-Signature"
		}
		header.Set(name, signature)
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

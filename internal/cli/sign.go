package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/signing"
)

// signedBody is the arguments that sign and verify share.
type signedBody struct {
	File   string   `arg:"" default:"-" help:"The request's body, byte for byte. - is standard input, and the default."`
	Secret []string `required:"" sep:"none" env:"POMBO_SECRET" placeholder:"SECRET" help:"The subscription's secret. Repeat the flag for those of a rotation."`
	branding
}

// branding is the flag for a service that was started with its own name for the header.
type branding struct {
	SignatureHeader string `env:"POMBO_SIGNATURE_HEADER" default:"X-Signature" help:"The name of the signature's header."`
}

func (s signedBody) read(term terminal) (keys []*signing.Key, body []byte, err error) {
	if keys, err = keysOf(s.Secret...); err != nil {
		return nil, nil, err
	}
	body, err = term.readAll(s.File)
	return keys, body, err
}

// keysOf drops the spaces around a pasted secret, as the service does.
func keysOf(secrets ...string) ([]*signing.Key, error) {
	return signing.NewKeys(trimEach(secrets)...)
}

// readAll reads a file that is no larger than a request may be.
func (t terminal) readAll(name string) ([]byte, error) {
	file, err := t.open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, client.MaxBatchBytes+1))
	if len(content) > client.MaxBatchBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB, which no webhook is", name, client.MaxBatchBytes>>20)
	}
	return content, err
}

// signatureHeaders returns the headers that sign a delivery.
func (b branding) signatureHeaders(keys []*signing.Key, id string, at time.Time, body []byte) map[string]string {
	timestamp := strconv.FormatInt(at.Unix(), 10)
	return map[string]string{
		b.SignatureHeader:   signing.Sign(keys, at, body),
		"X-Timestamp":       timestamp,
		"Webhook-Id":        id,
		"Webhook-Timestamp": timestamp,
		"Webhook-Signature": signing.SignStandard(keys, id, at, body),
	}
}

type signCommand struct {
	signedBody
	ID        string  `placeholder:"ID" help:"The value of Webhook-Id. By default the body's id, or a random one."`
	Timestamp *uint32 `placeholder:"SECONDS" help:"Sign as of this Unix time instead of now."`
	format
}

func (signCommand) Help() string {
	return `Prints the headers with which pombo would send the body, one to a line, as curl takes them.

Example:

	pombo sign --secret "$SECRET" body.json > headers.txt
	curl -H @headers.txt --json @body.json http://localhost:3000/webhooks`
}

func (c signCommand) Run(term terminal) error {
	keys, body, err := c.read(term)
	if err != nil {
		return err
	}
	id, at := cmp.Or(c.ID, idIn(body), client.NewEventID()), time.Now()
	if err := input.ID.Check("--id", id); err != nil {
		return err
	}
	if c.Timestamp != nil {
		at = time.Unix(int64(*c.Timestamp), 0)
	}
	headers := c.signatureHeaders(keys, id, at, body)
	if c.JSON {
		return term.printJSON(headers)
	}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		term.printf("%s: %s", name, headers[name])
	}
	return nil
}

// idIn returns the id of an envelope, and is empty for any other body.
func idIn(body []byte) string {
	var envelope struct {
		ID string `json:"id"`
	}
	if json.Unmarshal(body, &envelope, input.Payload) != nil || input.ID.Check("id", envelope.ID) != nil {
		return ""
	}
	return envelope.ID
}

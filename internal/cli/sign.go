package cli

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/signing"
)

// signedBody is the arguments that sign and verify share.
type signedBody struct {
	File   string   `arg:"" default:"-" help:"The request's body, byte for byte. - is standard input, and the default."`
	Secret []string `required:"" sep:"none" env:"POMBO_SECRET" placeholder:"SECRET" help:"The subscription's secret, or its public key to verify ed25519. Repeat the flag for those of a rotation."`
	signingFlags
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
		return nil, fmt.Errorf("%s is larger than %d MiB, the limit for a webhook", name, client.MaxBatchBytes>>20)
	}
	return content, err
}

type signCommand struct {
	signedBody
	ID        string  `placeholder:"ID" help:"The value of Webhook-Id. By default the body's id, or a random one."`
	Type      string  `placeholder:"TYPE" help:"The event's type, for a profile that sends it. By default the body's."`
	Timestamp *uint32 `placeholder:"SECONDS" help:"Sign as of this Unix time instead of now."`
	format
}

func (signCommand) Help() string {
	return `Prints the headers with which pombo would send the body, one to a line, as curl takes them.

Examples:

	pombo sign --secret "$SECRET" body.json > headers.txt
	curl -H @headers.txt --json @body.json http://localhost:3000/webhooks
	pombo sign --secret "$SECRET" --signing github --type invoice.paid body.json`
}

func (c signCommand) Run(term terminal) error {
	keys, body, err := c.read(term)
	if err != nil {
		return err
	}
	schemes, err := c.signingSchemes(term, keys)
	if err != nil {
		return err
	}
	message := messageIn(body)
	message.ID, message.Type = cmp.Or(c.ID, message.ID, client.NewEventID()), cmp.Or(c.Type, message.Type)
	if err := input.ID.Check("--id", message.ID); err != nil {
		return err
	}
	if c.Timestamp != nil {
		message.Time = time.Unix(int64(*c.Timestamp), 0)
	}
	signed, headers := http.Header{}, map[string]string{}
	for _, scheme := range schemes {
		scheme.Sign(signed, keys, message)
	}
	for name, values := range signed {
		headers[name] = values[0]
	}
	if c.JSON {
		return term.printJSON(headers)
	}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		term.printf("%s: %s", name, headers[name])
	}
	return nil
}

// messageIn takes the id, tenant and type from an envelope, and leaves out what another body lacks.
func messageIn(body []byte) signing.Message {
	var fields map[string]jsontext.Value
	_ = json.Unmarshal(body, &fields, input.Payload) // a body need not be an object, or JSON
	text := func(name string) (value string) {
		_ = json.Unmarshal(fields[name], &value) // nor need it have the field
		return value
	}
	message := signing.Message{Tenant: text("tenant"), Type: text("type"), Time: time.Now(), Body: body}
	if id := text("id"); input.ID.Check("id", id) == nil {
		message.ID = id
	}
	if fields["events"] != nil && len(fields) == 1 {
		message.ID = "batch_" + client.NewEventID() // or a receiver would not take it for a batch
	}
	return message
}

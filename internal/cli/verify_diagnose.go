package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/signing"
)

// A mishap is something that befalls a body on its way to a verifier.
type mishap struct {
	finding string
	undo    func(body []byte) []byte
}

// mishaps are undone in turn, each on top of the last, since one editor may commit several.
var mishaps = []mishap{
	{"was saved with a byte order mark or as UTF-16", input.Text},
	{"had its line endings changed to CRLF", func(body []byte) []byte { return bytes.ReplaceAll(body, []byte("\r\n"), []byte("\n")) }},
	{"gained a newline at its end", func(body []byte) []byte { return bytes.TrimSuffix(body, []byte("\n")) }},
	{"gained whitespace around it", bytes.TrimSpace},
	{"was re-serialised, which changed its whitespace", func(body []byte) []byte {
		var compact bytes.Buffer
		if json.Compact(&compact, body) != nil {
			return body
		}
		return compact.Bytes()
	}},
}

// secretSlips mend a secret that was copied wrongly.
var secretSlips = []struct {
	finding string
	mend    func(secret string) string
}{
	{"has quotes around it", func(secret string) string { return strings.Trim(secret, `"'`) }},
	{"lacks its whsec_ prefix", func(secret string) string { return "whsec_" + secret }},
	{"has a whsec_ prefix too many", func(secret string) string { return strings.TrimPrefix(secret, "whsec_") }},
}

// envelopeStart is how every envelope that pombo sends begins.
var envelopeStart = regexp.MustCompile(`^\{"id":"[^"]*","tenant":"[^"]*","type":"[^"\\]*","timestamp":"[^"]*","data":`)

// diagnose says why a signature failed with err, by finding the change that makes it genuine.
func diagnose(err error, verify verifier, secrets []string, body []byte) string {
	switch {
	case errors.Is(err, signing.ErrTooOld):
		return fmt.Sprintf("the secret and the body are right, but the timestamp is stale: %v; for a saved request, raise --tolerance", err)
	case errors.Is(err, signing.ErrTooNew):
		return fmt.Sprintf("the secret and the body are right, but the %v", err)
	case errors.Is(err, signing.ErrWrongKey):
		return err.Error()
	case errors.Is(err, signing.ErrNoSignature):
		return "the headers hold no signature of that profile"
	case !errors.Is(err, signing.ErrMismatch):
		return fmt.Sprintf("%v; it should read t=<seconds>,v1=<hex>, v1,<base64>, sha256=<hex>, or as your profile has it", err)
	case len(body) == 0:
		return "the body is empty; give the bytes that were received, as a file or on standard input"
	}
	genuine := func(body []byte, secrets ...string) bool {
		keys, err := keysOf(secrets...)
		if err == nil {
			err = verify(keys, body)
		}
		return err == nil || errors.Is(err, signing.ErrTooOld) || errors.Is(err, signing.ErrTooNew)
	}

	const remedy = "the secret is right, but the body %s; verify the raw bytes as they were received"
	if genuine(append(slices.Clip(body), '\n'), secrets...) {
		return fmt.Sprintf(remedy, "lost the newline at its end")
	}
	var findings []string
	restored := body
	for _, mishap := range mishaps {
		if undone := mishap.undo(restored); !bytes.Equal(undone, restored) {
			restored, findings = undone, append(findings, mishap.finding)
			if genuine(restored, secrets...) {
				return fmt.Sprintf(remedy, strings.Join(findings, ", and "))
			}
		}
	}
	for _, slip := range secretSlips {
		if slices.ContainsFunc(secrets, func(secret string) bool { return genuine(body, slip.mend(strings.TrimSpace(secret))) }) {
			return "the body is right, but the secret " + slip.finding
		}
	}
	if isRewrittenEnvelope(bytes.TrimSpace(body)) {
		return "the body was re-serialised: pombo writes id, tenant, type, timestamp and data in that order, with no spaces; verify the raw bytes as they were received"
	}
	return "the secret is most likely wrong: check that it is this subscription's, and has not been rotated; if it is right, the body or the signature was altered"
}

func isRewrittenEnvelope(body []byte) bool {
	var envelope struct{ ID, Tenant, Type, Timestamp string }
	return json.Unmarshal(body, &envelope) == nil && !envelopeStart.Match(body) &&
		!slices.Contains([]string{envelope.ID, envelope.Tenant, envelope.Type, envelope.Timestamp}, "")
}

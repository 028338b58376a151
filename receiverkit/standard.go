package receiverkit

import (
	"net/http"

	"github.com/pombo/pombo/signing"
)

// Standard verifies Standard Webhooks' headers, or Svix's names for them, which sign the id.
// Give it secrets with their "whsec_" prefix.
func Standard(secrets ...string) (*Verifier, error) {
	return newVerifier(scheme{
		source:       "standard",
		authenticate: authenticateStandard,
		read:         readStandard,
		feed:         wholeEnvelope,
	}, secrets)
}

// PomboRaw verifies a pombo subscription with "body": "raw". Its events have only an id and
// data, so give each tenant's Verifier a name of its own with WithSource.
func PomboRaw(secrets ...string) (*Verifier, error) {
	return newVerifier(scheme{
		source:       "pombo",
		authenticate: authenticateStandard,
		read:         readPomboRaw,
		feed:         dataAlone,
	}, secrets)
}

func authenticateStandard(v *Verifier, r request) error {
	return signing.VerifyStandard(v.keys, standardHeaders(r.header), r.body, r.now, v.tolerance)
}

func standardHeaders(header http.Header) signing.StandardHeaders {
	id, timestamp, signature := "Webhook-Id", "Webhook-Timestamp", "Webhook-Signature"
	if header.Get(signature) == "" && header.Get("Svix-Signature") != "" {
		id, timestamp, signature = "Svix-Id", "Svix-Timestamp", "Svix-Signature"
	}
	return signing.StandardHeaders{ID: header.Get(id), Timestamp: header.Get(timestamp), Signature: header.Get(signature)}
}

func readStandard(_ *Verifier, r request, body payload) (Event, error) {
	event := body.envelope()
	event.ID = standardHeaders(r.header).ID
	return event, nil
}

func readPomboRaw(_ *Verifier, r request, body payload) (Event, error) {
	return Event{ID: standardHeaders(r.header).ID, Data: body.json}, nil
}

package receiverkit

import (
	"net/http"
	"slices"
	"strings"

	"github.com/pombo/pombo/signing"
)

// Standard verifies Standard Webhooks' headers, or Svix's names for them, which sign the id.
// Given a "whpk_" public key in place of a secret, it verifies Ed25519 signatures.
func Standard(secrets ...string) (*Verifier, error) {
	return newVerifier(scheme{
		source:       "standard",
		authenticate: authenticateStandard,
		read:         readStandard,
		mayBeBatch:   signedIDAllowsBatch,
		feed:         wholeEnvelope,
	}, withPrefixed(secrets))
}

// PomboRaw verifies a pombo subscription with "body": "raw". Its events have only an id and
// data, so give each tenant's Verifier a name of its own with WithSource.
func PomboRaw(secrets ...string) (*Verifier, error) {
	return newVerifier(scheme{
		source:       "pombo",
		authenticate: authenticateStandard,
		read:         readPomboRaw,
		feed:         dataAlone,
	}, withPrefixed(secrets))
}

// withPrefixed adds a "whsec_" form of each secret that has no prefix, because the
// libraries of Standard Webhooks read a secret as base64 either way.
func withPrefixed(secrets []string) []string {
	all := slices.Clone(secrets)
	for _, secret := range secrets {
		if !strings.Contains(secret, "_") {
			all = append(all, "whsec_"+strings.TrimSpace(secret))
		}
	}
	return all
}

func authenticateStandard(v *Verifier, r request) (signing.Message, error) {
	headers := standardHeaders(r.header)
	return signing.Message{ID: headers.ID}, signing.VerifyStandard(v.keys, headers, r.body, r.now, v.tolerance)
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
	event.ID = r.signed.ID
	return event, nil
}

func readPomboRaw(_ *Verifier, r request, body payload) (Event, error) {
	return Event{ID: r.signed.ID, Data: body.json}, nil
}

package receiverkit

import (
	"encoding/json"
	"net/http"
	"strings"
)

const (
	batchPrefix = "batch_" // starts the id of a batch
	idHeader    = "Webhook-Id"
)

// batchIn returns the envelopes of a batch, or nil if the request is not one. It goes only by what
// is signed. The Webhook-Batch header is not, so anyone on the way could add it or strip it.
func (v *Verifier) batchIn(r request, body payload) []payload {
	var members []json.RawMessage
	if v.mayBeBatch == nil || len(body.fields) != 1 || json.Unmarshal(body.fields["events"], &members) != nil || !v.mayBeBatch(v, r) {
		return nil
	}
	var envelopes []payload
	for _, member := range members {
		envelope, err := parsePayload(member, jsonContentType)
		if err != nil || !envelope.isEnvelope() {
			return nil
		}
		envelopes = append(envelopes, envelope)
	}
	return envelopes
}

func signedIDAllowsBatch(_ *Verifier, r request) bool {
	return r.signed.ID == "" || strings.HasPrefix(r.signed.ID, batchPrefix)
}

// isEnvelope reports whether the body has every field that pombo gives an event.
func (p payload) isEnvelope() bool {
	return p.text("id") != "" && p.text("tenant") != "" && p.text("type") != "" && p.text("timestamp") != "" && p.fields["data"] != nil
}

// unpack makes each envelope look as it would have, had it come alone.
func (v *Verifier) unpack(header http.Header, envelopes []payload) ([]Event, error) {
	events := make([]Event, len(envelopes))
	for i, envelope := range envelopes {
		event, err := v.complete(envelope.envelope(), header, envelope.json)
		if err != nil {
			return nil, err
		}
		event.Header.Set(idHeader, event.ID)
		event.Header.Del("Content-Length")
		event.Header.Del("Webhook-Batch")
		events[i] = event
	}
	return events, nil
}

package receiverkit

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/pombo/pombo/signing"
)

// feedBody says what a sender's webhooks hold of an envelope in pombo's feed.
type feedBody int

const (
	notFromPombo feedBody = iota
	wholeEnvelope
	dataAlone
)

var errNotFromPombo = errors.New("only Pombo, PomboRaw, Profile and Standard verifiers can read pombo's feed")

// Reconcile processes an envelope from pombo's feed as if its webhook had arrived: under the same
// key, through the same Store and Handler. It checks no signature. The reconcile package calls it.
func (r *Receiver) Reconcile(ctx context.Context, envelope []byte) Result {
	event, err := r.verifier.fromFeed(envelope)
	result := resultOf(event, err)
	if err == nil {
		result = r.process(ctx, event, r.handle)
	}
	result.FromFeed = true
	r.report(ctx, result)
	return result
}

func (v *Verifier) fromFeed(envelope []byte) (Event, error) {
	if v.feed == notFromPombo {
		return Event{}, errNotFromPombo
	}
	parsed, err := parsePayload(envelope, jsonContentType)
	if err != nil {
		return Event{}, err
	}
	sent, body := parsed.envelope(), envelope
	if v.feed == dataAlone {
		body = sent.Data
	}
	if parsed, err = parsePayload(body, jsonContentType); err != nil {
		return Event{}, err
	}
	return v.event(request{header: http.Header{"Webhook-Id": {sent.ID}}, body: body, now: time.Now(), signed: signing.Message{ID: sent.ID}}, parsed)
}

package receivertest

import (
	"net/http"
	"strconv"
	"time"

	"github.com/pombo/pombo/signing"
)

// Pombo sends envelopes with both of pombo's signatures.
func Pombo(secret string) Sender {
	keys := must(signing.NewKeys(secret))
	standard := Standard(secret)
	return Sender{body: envelope, sign: func(header http.Header, event Event, at time.Time, body []byte) {
		header.Set("X-Signature", signing.Sign(keys, at, body))
		standard.sign(header, event, at, body)
	}}
}

// PomboRaw sends an event's Data alone, as a subscription with "body": "raw" does.
func PomboRaw(secret string) Sender {
	return Sender{body: dataAlone, sign: Pombo(secret).sign}
}

// Profile sends envelopes signed by a scheme. For Ed25519, the receiver needs the secret's PublicKey.
func Profile(scheme *signing.Scheme, secret string) Sender {
	keys := must(signing.NewKeys(secret))
	return Sender{tenant: "test", body: envelope, sign: func(header http.Header, event Event, at time.Time, body []byte) {
		signed := http.Header{}
		scheme.Sign(signed, keys, signing.Message{ID: event.ID, Tenant: event.Tenant, Type: event.Type, Time: at, Body: body})
		for name, values := range signed {
			header.Set(name, values[0]) // in canonical form, as a server would present it
		}
	}}
}

// ProfileRaw sends an event's Data alone, signed by a scheme.
func ProfileRaw(scheme *signing.Scheme, secret string) Sender {
	return Sender{body: dataAlone, sign: Profile(scheme, secret).sign}
}

// Standard sends envelopes with the headers of Standard Webhooks.
func Standard(secret string) Sender {
	keys := must(signing.NewKeys(secret))
	return Sender{body: envelope, sign: func(header http.Header, event Event, at time.Time, body []byte) {
		header.Set("Webhook-Id", event.ID)
		header.Set("Webhook-Timestamp", strconv.FormatInt(at.Unix(), 10))
		header.Set("Webhook-Signature", signing.SignStandard(keys, event.ID, at, body))
	}}
}

// Stripe sends an event's Data as the data.object of a Stripe event.
func Stripe(secret string) Sender {
	keys := must(signing.NewKeys(secret))
	return Sender{body: stripeEvent, sign: func(header http.Header, _ Event, at time.Time, body []byte) {
		header.Set("Stripe-Signature", signing.Sign(keys, at, body))
	}}
}

// GitHub sends an event's Data alone, with its id and type in headers.
func GitHub(secret string) Sender {
	key := must(signing.NewKey(secret))
	return Sender{body: dataAlone, sign: func(header http.Header, event Event, _ time.Time, body []byte) {
		header.Set("X-Github-Delivery", event.ID)
		header.Set("X-Github-Event", event.Type)
		header.Set("X-Hub-Signature-256", "sha256="+signing.SignBody(key, body))
	}}
}

// HexHMAC sends envelopes with their HMAC in the named header.
func HexHMAC(name, secret string) Sender {
	key := must(signing.NewKey(secret))
	return Sender{body: envelope, sign: func(header http.Header, _ Event, _ time.Time, body []byte) {
		header.Set(name, signing.SignBody(key, body))
	}}
}

// Token sends envelopes with a fixed token in the named header.
func Token(name, token string) Sender {
	return Sender{body: envelope, sign: func(header http.Header, _ Event, _ time.Time, _ []byte) {
		header.Set(name, token)
	}}
}

func envelope(event Event) []byte {
	return withField(struct {
		ID        string    `json:"id"`
		Tenant    string    `json:"tenant,omitempty"`
		Type      string    `json:"type"`
		Timestamp time.Time `json:"timestamp"`
		Test      bool      `json:"test,omitempty"`
	}{event.ID, event.Tenant, event.Type, event.Time.UTC(), event.Test}, "data", event.Data)
}

func stripeEvent(event Event) []byte {
	return withField(struct {
		ID      string `json:"id"`
		Object  string `json:"object"`
		Account string `json:"account,omitempty"`
		Type    string `json:"type"`
		Created int64  `json:"created"`
	}{event.ID, "event", event.Tenant, event.Type, event.Time.Unix()}, "data", `{"object":`+event.Data+"}")
}

func dataAlone(event Event) []byte {
	return []byte(event.Data)
}

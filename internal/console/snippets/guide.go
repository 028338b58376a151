package snippets

import "strings"

// Guide tells a receiver how to verify one subscription's requests by one signing profile.
type Guide struct {
	Key       string    // the field of the subscription's secret to verify with: secret, standard_secret or public_key
	Headers   []string  // the headers whose values a snippet takes, in order, between the key and the body
	Steps     []string  // plain sentences, in order
	Snippets  []Snippet // one for each language
	Libraries []Library // calls that do the same, if any
}

// For returns the guide to a built-in profile, and false for any other. envelope says whether the
// subscription's body is pombo's envelope, and signatureHeader is the service's --signature-header.
func For(profile string, envelope bool, signatureHeader string) (Guide, bool) {
	webhook := []string{"Webhook-Id", "Webhook-Timestamp", "Webhook-Signature"}
	var guide Guide
	switch {
	case profile == "pombo" && envelope:
		guide = Guide{Key: "secret", Headers: []string{signatureHeader}, Snippets: All, Libraries: append(stripeLibraries(signatureHeader), standardLibraries...)}
	case profile == "pombo": // only this signature covers the id of a body that does not hold it
		guide = Guide{Key: "standard_secret", Headers: webhook, Snippets: snippetsIn("standard"), Libraries: standardLibraries}
	case profile == "svix":
		guide = Guide{Key: "standard_secret", Headers: []string{"svix-id", "svix-timestamp", "svix-signature"}, Snippets: snippetsIn("standard"), Libraries: svixLibraries}
	case profile == "stripe":
		guide = Guide{Key: "secret", Headers: []string{"Stripe-Signature"}, Snippets: All, Libraries: stripeLibraries("Stripe-Signature")}
	case profile == "github":
		guide = Guide{Key: "secret", Headers: []string{"X-Hub-Signature-256"}, Snippets: snippetsIn("github"), Libraries: githubLibraries}
	case profile == "ed25519":
		guide = Guide{Key: "public_key", Headers: webhook, Snippets: snippetsIn("ed25519")}
	default:
		return Guide{}, false
	}
	guide.Steps = []string{
		"Read the body's bytes as they came, before any JSON parser.",
		"Call verify with the " + strings.ReplaceAll(guide.Key, "_", " ") + ", " + strings.Join(guide.Headers, ", ") + " and those bytes. Answer 401 if it returns false.",
		duplicatesStep(profile, envelope, guide.Headers[0]),
		"Answer 200 once the event is handled or saved, and also for a duplicate.",
	}
	return guide, true
}

func duplicatesStep(profile string, envelope bool, idHeader string) string {
	switch {
	case envelope:
		return "Drop duplicates by the tenant and id in the body. In a batch, do so for each item of events."
	case profile == "github" || profile == "stripe":
		return "Drop duplicates by Webhook-Id. It is not signed, so whoever captures a request can send it again under a new id."
	default:
		return "Drop duplicates by " + idHeader + ", which is signed. It is unique only within one tenant."
	}
}

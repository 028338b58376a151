package console_test

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/testkit"
)

func TestALaterSaveNeverUndoesAnotherTabs(t *testing.T) {
	s, endpoint := testkit.Start(t), testkit.NewReceiver(t)
	s.Call("PUT", "/v1/event-types/a.b", `{}`).Want(http.StatusOK)
	one := consoleOf(t, s)
	other := one.newTab()
	for _, edit := range []struct{ path, label, name, value string }{
		{"/tenants/acme/subscriptions/" + s.Subscribe("acme", endpoint.URL).ID + "/edit", "Endpoint URL", "url", endpoint.URL + "/new"},
		{"/event-types/edit?name=a.b", "Schema", "schema", "true"},
	} {
		one.open(s.URL + edit.path)
		one.fill("Description", "Mine")
		other.open(s.URL + edit.path)
		other.fill(edit.label, edit.value)
		other.follow("Save")

		one.follow("Save")
		one.see("#refusal", "Nothing was saved. This was changed elsewhere")
		one.follow("Save")
		one.see("#notice", "Saved")
		one.open(s.URL + edit.path)
		one.holds(edit.name, edit.value)
		one.holds("description", "Mine")
	}
}

func TestACustomerShapesSignsAndLogsIn(t *testing.T) {
	s, endpoint := testkit.Start(t), testkit.NewReceiver(t)
	secure := httptest.NewTLSServer(endpoint)
	t.Cleanup(secure.Close)
	s.Publish("acme", "invoice.paid", `{"cents":9007199254740993}`)
	b := portalOf(t, s)
	b.follow("Add subscription")

	// The form is never saved with this URL, so nothing is sent to it.
	b.fill("Endpoint URL", "https://hooks.slack.com/services/T0/B0/x")
	b.press("Use “A Slack message”")
	b.holds("body", "slack")
	b.fill("Endpoint URL", secure.URL)
	b.press("Filter, body and transform")
	b.see("#result", `"text"`)
	b.value(`document.querySelector("[name=body]").value = "raw"`)
	b.fill("Transform", `{"n": data.`)
	b.see("#result .bad", "transform")
	b.fill("Transform", `{"n": data.cents}`)
	b.see("#result", `"n": 9007199254740993`)

	b.press("Authentication")
	b.value(`document.querySelector("[name='auth.type']").value = "basic"`)
	b.fill("User name", "ann")
	b.fill("Password", "open sesame")
	b.press("Certificates")
	b.fill("Certificate authority", "no PEM")
	b.press("Signing")
	b.press("github")
	b.follow("Add subscription")
	b.see("label:has([name='tls.ca']) .mistake", "PEM")
	b.await(`!JSON.stringify(history.state).includes("sesame")`)
	b.value("document.querySelector(\"[name='tls.ca']\").value = `" + string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})) + "`")
	b.follow("Add subscription")

	// An edit keeps the credentials, which it does not show.
	b.follow("Edit")
	b.await(`!document.body.outerHTML.includes("sesame")`)
	b.press("Pace and retries")
	b.fill("Events in a batch", "10")
	b.fill("Wait for a batch", "1s")
	b.follow("Save")
	event := s.Publish("acme", "invoice.paid", `{"cents":7}`)
	got := endpoint.Await(1)[0]
	if user, password, _ := got.BasicAuth(); user != "ann" || password != "open sesame" || got.Header.Get("X-Hub-Signature-256") == "" || got.Body != `{"events":[{"n":7}]}` {
		t.Errorf("the endpoint got %v with %s", got.Header, got.Body)
	}

	b.press("Rotate…")
	b.follow("Rotate secret")
	b.see("#notice", "rotated")
	b.see("#grace", "signs too, until")
	b.follow("How to verify")
	b.see("#guide-0", "Drop duplicates by Webhook-Id")
	b.see("#guide-0 pre", "package webhook")
	if call := b.value(`[...document.querySelectorAll("#guide-1 pre")].at(-1).textContent`); !strings.Contains(call, `Verifier(secret, profile="github", raw=True)`) {
		t.Errorf("the Python package's call is %s", call)
	}
	b.see("#guide-1", "X-Hub-Signature-256")

	// History stays true after an edit.
	b.follow("Subscriptions")
	b.follow(secure.URL)
	b.follow("Edit")
	b.fill("Endpoint URL", endpoint.URL)
	b.follow("Save")
	b.see("fieldset[name=auth] .mistake", "given again")
	b.see("fieldset[name=tls] .mistake", "given again")
	b.value(`(document.querySelectorAll("[value=replace]").forEach((radio) => radio.click()), document.querySelector("[name='auth.type']").value = "")`)
	b.follow("Save")
	b.see("#notice", "Saved")
	b.open(s.URL + "/portal/acme/events/" + event)
	b.follow(endpoint.URL)
	b.see("#attempts", secure.URL)
	b.see("#payload", `"n": 7`)

	b.follow("Audit")
	b.press("Subscription updated")
	b.await(`document.body.textContent.includes("` + strings.TrimPrefix(secure.URL, "https://") + `") && !document.body.textContent.includes("sesame")`)
}

package console_test

import (
	"net/http"
	"testing"

	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/testkit"
)

func TestWhatWasTypedOutlivesWhateverGoesWrong(t *testing.T) {
	s, endpoint := testkit.Start(t), testkit.NewReceiver(t)
	b := portalOf(t, s)
	b.follow("Add subscription")
	b.fill("Endpoint URL", endpoint.URL)
	b.fill("Description", "Billing")

	b.follow("Deliveries")
	b.back()
	b.see("#restored", "have not been saved")
	b.holds("description", "Billing")

	testkit.Exec(t, s.App.Stores.DB, "ALTER TABLE pombo_sessions RENAME TO away")
	b.submitInVain("Add subscription", "try again")
	testkit.Exec(t, s.App.Stores.DB, "ALTER TABLE away RENAME TO pombo_sessions")

	testkit.Exec(t, s.App.Stores.DB, "UPDATE pombo_tokens SET expires = expires - 7200000000")
	b.submitInVain("Add subscription", "your link has expired")

	b.newTab().followLink(tokenOf(t, s, "acme").PortalURL(s.URL))
	b.follow("Add subscription")
	b.see("h1", "Billing")
	b.back()
	b.holds("description", "") // it has been saved, so it is no draft
}

func TestSigningInAgainEndsTheEarlierSession(t *testing.T) {
	s := testkit.Start(t)
	b := consoleOf(t, s)
	b.followLink(testkit.Must(s.App.ConsoleLink(t.Context()))(t))
	b.follow("Sign out")
	for range 2 {
		b.followLink(tokenOf(t, s, "acme").PortalURL(s.URL))
	}
	b.follow("Sign out")
	if left := testkit.Count(t, s.App.Stores.DB, "pombo_sessions"); left != 0 {
		t.Errorf("%d sessions are still valid", left)
	}

	b.open(s.URL)
	b.fill("API key", keyOf(t, s, access.Publisher).Key)
	b.follow("Sign in")
	b.open(s.URL)
	b.see("h1", "Publish an event")
}

func TestARefusedFormMarksEveryMistakeAndUndoesNothing(t *testing.T) {
	s, endpoint := testkit.Start(t), testkit.NewReceiver(t)
	s.Call("PUT", "/v1/event-types/invoice.paid", `{"example":{"cents":1}}`).Want(http.StatusOK)
	b := consoleOf(t, s)

	b.open(s.URL + "/tenants/acme/subscribe")
	b.fill("Endpoint URL", "ftp://example.com")
	b.press("Pace and retries")
	b.fill("Timeout", "soon")
	b.fill("Requests at once", "0")
	b.fill("Rate limit", "-1")
	b.follow("Add subscription")
	b.see("#refusal", "Nothing was saved. 4 fields")
	b.see("label:has([name=rate_limit][aria-invalid]) .mistake", "or empty for none")
	b.await(`document.activeElement.name === "url" && !/max_in_flight|rate_limit|null/.test(document.body.innerText)`)

	b.open(s.URL + "/tenants/acme/subscriptions/" + s.Subscribe("acme", endpoint.URL, `"event_types":["invoice.payed"]`).ID)
	b.see("#state", "Did you mean invoice.paid?")

	b.open(s.URL + "/publish")
	b.fill("Tenant", "a b")
	b.fill("Data", `{"mine":1}`)
	b.fill("Type", "invoice paid")
	b.follow("Publish")
	b.see("#refusal", "2 fields")
	b.fill("Type", "invoice.paid")
	b.holds("data", `{"mine":1}`)

	b.follow("Keys")
	b.value(`document.querySelector("[name=role]").value = "admin"`)
	b.follow("Create key")
	b.see(".mistake", "required")
	b.holds("role", "admin")
}

func TestAListKeepsItsFilters(t *testing.T) {
	s := testkit.Start(t)
	s.Subscribe("acme", testkit.NewReceiver(t).URL)
	s.Publish("acme", "first.one", "1", `"id":"first"`)
	s.Publish("acme", "second.one", "1", `"id":"second"`)
	b := portalOf(t, s)
	b.follow("Deliveries")
	b.fill("Event id", "first")
	b.follow("Filter")
	b.fill("Event id", "second")
	b.follow("Filter")
	b.back()
	b.see("#deliveries", "first.one")
	b.holds("event_id", "first")

	b.follow("first.one")
	b.follow("Replay")
	b.follow("Deliveries") // the way back, which comes after the tab
	b.holds("event_id", "first")
}

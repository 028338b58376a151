package console_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/console/snippets"
	"github.com/pombo/pombo/internal/testkit"
)

func TestASubscriberAddsAnEndpointMendsItAndReplays(t *testing.T) {
	s, endpoint := testkit.Start(t, "--log-level", "debug"), testkit.NewReceiver(t)
	var secret atomic.Value
	endpoint.Handle(func(w http.ResponseWriter, r testkit.Request) {
		switch {
		case r.URL.Path != "/webhooks":
			http.Error(w, "no such route", http.StatusNotFound)
		case !snippets.Verify(secret.Load().(string), r.Header.Get("X-Signature"), []byte(r.Body)):
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	s.Call("PUT", "/v1/event-types/invoice.paid", `{"description":"An invoice was paid.","example":{"cents":1}}`).Want(http.StatusOK)
	token, b := tokenOf(t, s, "acme"), newBrowser(t)

	b.followLink(token.PortalURL(s.URL))
	b.see("main", "No subscriptions yet")
	for _, entry := range testkit.Must(chromedp.Run(b.ctx, chromedp.NavigationEntries()))(t).Entries {
		if strings.Contains(entry.URL+b.value(`document.referrer + document.cookie + document.body.outerHTML`), token.Token) {
			t.Errorf("the token is in the history, the referrer or the page: %s", entry.URL)
		}
	}

	b.follow("Add subscription")
	b.fill("Endpoint URL", "ftp://example.com/")
	b.press("invoice.paid")
	b.follow("Add subscription")
	b.await(`document.activeElement.matches("[name=url][aria-invalid]")`)
	b.fill("Endpoint URL", endpoint.URL+"/webhoks")
	b.follow("Add subscription")
	b.see(".facts", "invoice.paid")
	b.follow("Reveal")
	secret.Store(b.value(`document.querySelector("#secret code").textContent`))

	s.Publish("acme", "invoice.paid", `{"cents":1}`, `"id":"first"`)
	s.Publish("acme", "invoice.paid", `{"z":1, "a":1.10,"n":9007199254740993}`, `"id":"second"`)
	s.AwaitIdle("acme")
	b.see("#recent", "404") // with no reload
	b.follow("Deliveries")
	b.fill("Event id", "second")
	b.follow("Filter")
	b.follow("invoice.paid")
	b.see("#state", "Mend the endpoint, then replay")
	b.see("#attempts", "no such route")
	b.see("#attempts", "Check its path")
	b.see("#payload", "\"z\": 1,\n    \"a\": 1.10,\n    \"n\": 9007199254740993")
	failed := b.value(`location.href`)

	b.follow(endpoint.URL)
	b.follow("Edit")
	b.fill("Endpoint URL", endpoint.URL+"/webhooks")
	b.follow("Save")
	b.press("Rotate…")
	b.follow("Rotate secret")
	if rotated := b.value(`document.querySelector("#secret code").textContent`); secret.Swap(rotated) == rotated {
		t.Error("the secret did not change")
	}
	b.follow("Send test")
	b.see("#test", "Test delivered")

	b.open(failed)
	b.follow("Replay")
	b.see("#attempts", "200 OK")
	b.follow(endpoint.URL)
	b.follow("Replay…")
	b.follow("Replay")
	b.see("h1", "Finished")
	b.see("#queued", "1")
	s.AwaitStatus("acme", "first", client.Succeeded)

	s.Call("DELETE", "/v1/tenants/acme/tokens/"+token.ID, "").Want(http.StatusNoContent)
	b.see("main", "opens by a personal link") // the open page leaves by itself
	if strings.Contains(s.Log(), token.Token) {
		t.Error("the token is in the log")
	}
}

func TestAnOperatorGoesFromTheOverviewToTheFailingEndpoint(t *testing.T) {
	s, failing := testkit.Start(t, "--breaker-threshold", "2"), testkit.NewReceiver(t, http.StatusBadGateway)
	b := consoleOf(t, s)
	b.see("main", "Send your first webhook")

	s.Subscribe("acme", testkit.NewReceiver(t).URL)
	s.Subscribe("globex", failing.URL, `"description":"Fulfilment"`)
	for range 3 {
		s.Publish("acme", "order.placed", "{}")
		s.Publish("globex", "order.placed", "{}")
	}
	b.see("#delivered", "3")
	b.see(".tiles", "1 failing")
	b.await(`[...document.querySelectorAll(".chart g")].every((series) => series.querySelector(".line[d^=M]"))`)
	b.follow("Fulfilment")
	b.see("h1", "Failing")
	b.see("#recent", "502")
	b.follow("Send test")
	b.see("#test", "502 Bad Gateway")
	failing.Answer(http.StatusOK)
	b.follow("Resume")
	b.see("h1", "Healthy")

	b.follow("Portal links")
	b.follow("Create link")
	b.followLink(b.value(`document.querySelector("#new code").textContent`))
	b.await(`location.pathname === "/portal/globex"`)
	b.see("main", "Fulfilment")

	s.Call("PUT", "/v1/event-types/order.placed", `{"example":{"total":1.10}}`).Want(http.StatusOK)
	b.open(s.URL + "/publish") // still signed in as the operator
	b.fill("Tenant", "acme")
	b.fill("Type", "order.placed")
	b.follow("Publish")
	b.see("#payload", `"total": 1.10`)
	b.see("#deliveries", "Succeeded")

	b.follow("Sign out")
	b.open(s.URL + "/tenants?search=GLOB")
	b.fill("API key", testkit.AdminKey)
	b.follow("Sign in")
	b.await(`[...document.querySelectorAll(".row")].map((row) => row.innerText).join() === "globex"`)
}

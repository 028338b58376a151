package console_test

import (
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/internal/webhook"
)

func TestSupportFindsAnythingFromOneBox(t *testing.T) {
	s := testkit.Start(t)
	sub := s.Subscribe("acme-eu", testkit.NewReceiver(t, http.StatusBadRequest, http.StatusOK).URL)
	delivery := s.AwaitStatus("acme-eu", s.Publish("acme-eu", "order.placed", "1", `"id":"e1"`, `"tags":["order:1042"]`), client.Failed)
	s.Call("PUT", "/v1/tenants/acme-eu", `{"name":"Rocket Skates"}`).Want(http.StatusOK)

	b := newBrowser(t)
	b.open(s.URL)
	b.fill("API key", keyOf(t, s, access.Support).Key)
	b.follow("Sign in")
	for _, search := range []struct{ text, section, want string }{
		{"rocket", "#tenants", "acme-eu"}, {"e1", "#events", "order.placed"}, {sub.ID, "#others", "acme-eu"},
		{"nothing", "main", "Nothing matches"}, {delivery.ID, "#deliveries", "Failed"}, {"order:1042", "#events", "e1"},
	} {
		b.value(`(document.body.leaving = true, Object.assign(document.querySelector(".finder input"), { value: "` + search.text + `" }).form.requestSubmit())`)
		b.see(search.section, search.want)
	}
	b.follow("order.placed")
	b.follow("http://")
	b.follow("Replay")
	b.see("h1", "Succeeded")
	b.follow("Audit")
	b.see("summary", "a support (support)")
	b.follow("Usage")
	b.see("figcaption", "Attempts 2")

	b.open(s.URL + "/tenants?search=acme")
	b.follow("Open acme")
	b.see("main", "No subscriptions yet")
}

func TestTheTenantOfNoticesIsNotTakenForACustomer(t *testing.T) {
	t.Parallel()
	const mark = "not a customer"
	s, endpoint := testkit.Start(t), testkit.NewReceiver(t).URL
	s.Subscribe(webhook.NoticeTenant, endpoint)
	s.Subscribe("acme", endpoint) // which raises a notice
	s.Publish("acme", "order.placed", "1")
	admin := signIn(t, s, testkit.AdminKey)
	testkit.Eventually(t, "the notice to be counted", func() bool { return strings.Contains(admin.get("/usage").html, mark) })
	admin.get("/tenants").want(http.StatusOK, mark)
	for path, want := range map[string]bool{"/tenants/_pombo": true, "/search?q=_pombo": true, "/tenants/acme": false, "/tenants?search=acme": false} {
		if strings.Contains(admin.get(path).want(http.StatusOK).html, mark) != want {
			t.Errorf("%s: want the mark to be there: %t", path, want)
		}
	}
}

func TestPagesSayThingsInWords(t *testing.T) {
	t.Parallel()
	s := testkit.Start(t)
	s.Subscribe("acme", testkit.NewReceiver(t).URL, `"event_types":["a.b","c.*"]`, `"signing":["pombo","svix"]`)
	tokenOf(t, s, "acme")
	admin := signIn(t, s, testkit.AdminKey)
	admin.get("/audit").want(http.StatusOK, "Portal link created", ">a.b, c.*<", ">standard, svix<", ">yes<")
	admin.post("/keys", "role", "viewer").want(http.StatusUnprocessableEntity, "This is required")
	admin.get("/usage?month=2020-01").want(http.StatusOK, "February →")
	if strings.Contains(admin.get("/usage?month=2999-01").want(http.StatusOK).html, "February →") {
		t.Error("usage leads on to a month that has not begun")
	}
}

func TestAnExampleOfTheReferenceRunsOnlyOnceItNamesATenant(t *testing.T) {
	testservers.Require(t, "curl")
	s := testkit.Start(t)
	b := consoleOf(t, s)
	b.follow("API")
	example := b.value(`[...document.querySelectorAll("pre")].map((e) => e.textContent).find((text) => /POST ".*tenants.*\/events"/.test(text))`)
	for _, tenant := range []string{"", "acme"} {
		shell := exec.Command("sh", "-c", example)
		shell.Env = append(shell.Environ(), "POMBO_API_KEY="+testkit.AdminKey, "TENANT="+tenant, "no_proxy=*")
		if output, err := shell.CombinedOutput(); (err == nil) != (tenant != "") {
			t.Errorf("with TENANT=%s: %v\n%s", tenant, err, output)
		}
	}
	b.open(s.URL + "/tenants")
	if listed := b.value(`[...document.querySelectorAll(".row")].map((row) => row.innerText)`); strings.ReplaceAll(listed, ",_pombo", "") != "acme" {
		t.Errorf("the tenants are %s", listed)
	}
}

package console_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/webhook"
)

var (
	unseen  = regexp.MustCompile(`(?s)<pre.*?</pre>|<[^>]*>`) // code samples and markup
	ourWord = regexp.MustCompile(`(?i).{0,40}(pombo|tenant|acme|\s--[a-z]).{0,40}`)
)

func TestACustomerNeverReadsOurWords(t *testing.T) {
	t.Parallel()
	s, endpoint := testkit.Start(t, "--token-rate", "0", "--max-subscriptions", "1"), testkit.NewReceiver(t).URL
	s.Call("PUT", "/v1/tenants/acme", `{"name":"Rocket Skates"}`).Want(http.StatusOK)
	named, v := newThings(t, s, endpoint, "{}"), signIn(t, s, tokenOf(t, s, "acme").Token)
	pages := []answer{
		v.get("/portal"), v.get("/portal/other"), v.get("/portal/acme/nothing"),
		v.post("/portal/acme/subscribe", "url", endpoint).want(http.StatusUnprocessableEntity, "the limit"),
		v.post("/portal/acme/subscribe", "url", endpoint, "headers", "Host: a", "secret", "short").want(http.StatusUnprocessableEntity, "2 fields"),
		v.post("/portal/acme/subscribe", "url", endpoint, "headers", "Webhook-Signature: a").want(http.StatusUnprocessableEntity, "signing profile"),
	}
	for _, r := range routes(t) {
		if r.method == "GET" && strings.HasPrefix(r.pattern, "/portal/") && !isDownload(r) {
			pages = append(pages, v.get(named.Replace(r.pattern)), v.get(strings.NewReplacer("{tenant}", "acme", "{id}", "missing").Replace(r.pattern)))
		}
	}
	for _, page := range pages {
		if found := ourWord.FindString(unseen.ReplaceAllString(page.html, " ")); found != "" {
			t.Errorf("%s says %q", page.Request.URL.Path, found)
		}
	}
	if !strings.Contains(v.get("/portal/acme").html, "Rocket Skates") {
		t.Error("the portal lacks the customer's name")
	}
}

func TestAWrongAddressLeadsBackToTheCustomersPages(t *testing.T) {
	t.Parallel()
	v := visitor{t: t, url: testkit.Start(t).URL}
	v.get("/portal/acme/nothing").want(http.StatusNotFound, `href="/portal/acme">Go to the start`)
	v.get("/portal/").want(http.StatusNotFound, `href="/portal">Go to the start`)
}

func isDownload(r route) bool {
	return strings.HasSuffix(r.pattern, "/data") || strings.HasSuffix(r.pattern, "/body")
}

func TestAnExpiredLinkLeadsBackToTheApplication(t *testing.T) {
	s, application := testkit.Start(t, "--brand-name", "Ledger"), testkit.NewReceiver(t)
	newLink := func() string {
		token, err := s.App.Services.Access.CreateToken(t.Context(), "acme", time.Hour, access.TokenOptions{ReturnURL: application.URL + "/webhooks"})
		if err != nil {
			t.Error(err)
		}
		return token.PortalURL(s.URL)
	}
	application.Handle(func(w http.ResponseWriter, r testkit.Request) {
		http.Redirect(w, r.Request, newLink(), http.StatusSeeOther)
	})
	b, link := newBrowser(t), newLink()
	b.followLink(link)
	b.see(".who a", "Back to Ledger")

	testkit.Exec(t, s.App.Stores.DB, "UPDATE pombo_tokens SET expires = expires - 7200000000")
	tokenOf(t, s, "other") // which clears old tokens away
	fresh := newBrowser(t)
	fresh.value(`location.assign("` + link + `")`)
	fresh.see("main", "Get a new link")

	b.follow("Get a new link") // the open page has turned to this by itself
	b.see("main", "No subscriptions yet")
}

func TestAnAddressThatACustomerAddsWaitsForItsOwner(t *testing.T) {
	t.Parallel()
	s, codes := testkit.Start(t), make(chan string, 1)
	s.App.Services.Tenants.AskToConfirm = func(_ *sqldb.Tx, _ *webhook.Tenant, email webhook.UnconfirmedEmail) error {
		codes <- email.Code
		return nil
	}
	customer, owner := signIn(t, s, tokenOf(t, s, "acme").Token), visitor{t: t, url: s.URL}
	customer.post("/portal/acme/contact", "emails", "nobody").want(http.StatusUnprocessableEntity, `data-field="emails"`)
	customer.get(customer.post("/portal/acme/contact", "emails", "ops@example.com\r\n").next()).want(http.StatusOK, "get nothing until")
	link := "/portal/acme/confirm?code=" + <-codes
	owner.get(link).want(http.StatusOK, "Confirm your address")
	owner.post(link).want(http.StatusOK, "ops@example.com now gets")
	owner.post(link).want(http.StatusNotFound, "has been used")
	s.Call("GET", "/v1/tenants/acme", "").Want(http.StatusOK, `"emails":["ops@example.com"]`)
}

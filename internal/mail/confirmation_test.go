package mail_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

const confirmIt = "Confirm your address for webhook alerts"

func TestAnAddressHearsOfNothingUntilItIsConfirmed(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, database string) {
		server := testservers.NewMailpit(t, "127.0.0.1").Start()
		n := start(t, brisk, "smtp://"+server.Addr, "--database", database, "--public-url", "https://hooks.shop.example")
		n.Call("PUT", "/v1/tenants/acme", `{"name":"Buy pills"}`).Want(http.StatusOK)
		setEmails(asToken(n.Service, "acme"), "acme", "ops@acme.example").Want(http.StatusOK)
		n.breakEndpoint("acme", 410)
		n.awaitQuiet(1)
		wantSubjects(t, server, confirmIt)

		got := server.Mails()[0]
		lacks(t, fmt.Sprint(got), "pills", "pombo", "tenant")
		link := regexp.MustCompile(`https://hooks\.shop\.example(/portal/acme/confirm\?code=(\w+))`).FindStringSubmatch(got.Text)
		if link == nil {
			t.Fatalf("no link in:\n%s", got.Text)
		}
		holds(t, got.HTML, link[0])
		testkit.Must(n.App.Services.Tenants.Confirm(t.Context(), "acme", link[2]))(t)
		n.awaitQuiet(1)
		wantSubjects(t, server, confirmIt, wasDisabled+" (Buy pills)")
	})
}

func TestConfirmationsAreCappedForEachTenantAndEachMailbox(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, database string) {
		server := testservers.NewMailpit(t, "127.0.0.1").Start()
		n := start(t, brisk, "smtp://"+server.Addr, "--database", database)
		token := asToken(n.Service, "acme")
		for i := range 10 {
			setEmails(token, "acme", fmt.Sprintf("a%d@acme.example", i)).Want(http.StatusOK)
			awaitMails(t, server, i+1)
		}
		setEmails(token, "acme", "more@acme.example").Want(http.StatusTooManyRequests, "10 new addresses")

		for i, spelling := range []string{"sam@home.example", "Sam@HOME.example", "sam+1@home.example", "s.am@home.example"} {
			tenant := fmt.Sprint("t", i)
			setEmails(asToken(n.Service, tenant), tenant, spelling).Want(http.StatusOK)
		}
		n.awaitLog("waits for its cap")
		if got := len(awaitMails(t, server, 13)); got != 13 {
			t.Fatalf("got %d mails, want 13", got)
		}

		// The mail that waits goes with its address, and with its tenant.
		n.awaitCount("pombo_mail", 1)
		setEmails(n.Service, "t3").Want(http.StatusOK)
		n.awaitCount("pombo_mail", 0)
		setEmails(asToken(n.Service, "t4"), "t4", "sam@home.example").Want(http.StatusOK)
		testkit.Eventually(t, "a second mail to wait", func() bool { return strings.Count(n.Log(), "waits for its cap") == 2 })
		n.Call("DELETE", "/v1/tenants/t4", "").Want(http.StatusAccepted)
		n.awaitCount("pombo_mail", 0)
	})
}

func TestTheBinarySendsWhatItQueuedBeforeItWasKilled(t *testing.T) {
	t.Parallel()
	server, dir := testservers.NewMailpit(t, "127.0.0.1"), t.TempDir()
	flags := []string{"--data-dir", dir, "--smtp-url", "smtp://" + server.Addr, "--mail-from", "Shop <hooks@shop.example>"}
	s := testkit.StartBinary(t, flags...)
	setEmails(asToken(s, "acme"), "acme", "ops@acme.example").Want(http.StatusOK)
	testkit.Eventually(t, "a failed try", func() bool { return strings.Contains(s.Log(), "mail is held up") })
	s.Process.Kill()

	server.Start()
	s = testkit.StartBinary(t, flags...)
	holds(t, awaitMails(t, server, 1)[0].Text, s.URL+"/portal/acme/confirm?code=")
	wantSubjects(t, server, confirmIt)
}

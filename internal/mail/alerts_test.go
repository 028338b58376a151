package mail_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/mail"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

const (
	isFailing    = "1 webhook endpoint is failing"
	wasDisabled  = "1 webhook endpoint was disabled"
	hasRecovered = "1 webhook endpoint has recovered"
)

func TestAnEndpointFailsIsDisabledAndRecovers(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, database string) {
		server := testservers.NewMailpit(t, "127.0.0.1").Start()
		n := start(t, brisk, "smtp://"+server.Addr, "--database", database)
		setEmails(n.Service, "acme", "ops@acme.example").Want(http.StatusOK)
		endpoint, path := n.breakEndpoint("acme", 503)
		first := awaitMails(t, server, 1)[0]
		holds(t, first.Text, strings.TrimPrefix(endpoint.URL, "http://"), "HTTP 503 Service Unavailable", "What to do: Look in")
		holds(t, fmt.Sprint(first.From, first.To), "{Shop hooks@shop.example}", "ops@acme.example")

		endpoint.Answer(410)
		n.publish("acme")
		holds(t, awaitMails(t, server, 2)[1].Text, "HTTP 410 Gone", "resume it")

		// A resume alone is neither a recovery nor a new failure.
		endpoint.Answer(200)
		n.Call("POST", path+"/resume", "").Want(http.StatusOK)
		n.awaitCount("pombo_mail_watched w JOIN pombo_subscriptions s ON s.unhealthy_since = w.unhealthy_since AND s.status = 'active'", 1)
		n.awaitQuiet(1)
		wantSubjects(t, server, isFailing, wasDisabled)

		n.publish("acme")
		n.awaitQuiet(0)
		wantSubjects(t, server, isFailing, wasDisabled, hasRecovered)
		n.awaitCount("pombo_mail", 0)
	})
}

func TestAShortFailureIsNotMailedAndNorIsItsEnd(t *testing.T) {
	t.Parallel()
	server := testservers.NewMailpit(t, "127.0.0.1").Start()
	n := start(t, mail.Timing{Gather: brisk.Gather}, "smtp://"+server.Addr)
	setEmails(n.Service, "acme", "ops@acme.example").Want(http.StatusOK)
	endpoint, _ := n.breakEndpoint("acme", 500)
	_, gone := n.breakEndpoint("acme", 410)
	n.awaitQuiet(1)
	endpoint.Answer(200)
	n.publish("acme")
	n.Call("DELETE", gone, "").Want(http.StatusNoContent)
	n.awaitQuiet(0)
	wantSubjects(t, server, wasDisabled)
}

func TestMailOutlastsAnOutageAndARestartAndIsGathered(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, database string) {
		server := testservers.NewMailpit(t, "127.0.0.1")
		n := start(t, brisk, "smtp://"+server.Addr, "--database", database)
		setEmails(n.Service, "acme", "ops@acme.example").Want(http.StatusOK)
		n.breakEndpoint("acme", 410)
		n.awaitLog("connection refused")
		for range 22 {
			n.Subscribe("acme", testkit.NewReceiver(t, 500).URL, `"retry_schedule":[]`)
		}
		n.publish("acme")
		n.awaitCount("pombo_mail_watched", 23)
		n.stop()

		server.Start()
		n = start(t, brisk, "smtp://"+server.Addr, "--database", database)
		n.awaitQuiet(23)
		wantSubjects(t, server, wasDisabled+", 22 webhook endpoints are failing")
		holds(t, server.Mails()[0].Text, "The first 20 are below")
		n.awaitCount("pombo_mail_sent", 1)
	})
}

func TestSeveralNodesSendEachMailOnce(t *testing.T) {
	t.Parallel()
	server := testservers.NewMailpit(t, "127.0.0.1").Start()
	flags := []string{"--database", testservers.Database(t), "--redis", testservers.Redis(t).URL}
	n := start(t, brisk, "smtp://"+server.Addr, flags...)
	start(t, brisk, "smtp://"+server.Addr, flags...)
	start(t, brisk, "smtp://"+server.Addr, flags...)
	const tenants = 10
	for i := range tenants {
		tenant := fmt.Sprint("t", i)
		setEmails(n.Service, tenant, "a@"+tenant+".example", "b@"+tenant+".example").Want(http.StatusOK)
		n.breakEndpoint(tenant, 410)
	}
	n.awaitQuiet(tenants)
	mails, recipients := server.Mails(), map[string]bool{}
	for _, m := range mails {
		recipients[fmt.Sprint(m.To)] = true
	}
	if len(mails) != 2*tenants || len(recipients) != 2*tenants {
		t.Fatalf("%d mails went to %d addresses, want %d of each", len(mails), len(recipients), 2*tenants)
	}
}

func TestMailIsBrandedAndQuotesNothingOfTheEndpoint(t *testing.T) {
	t.Parallel()
	logo := filepath.Join(t.TempDir(), "logo.gif")
	if err := os.WriteFile(logo, []byte("GIF89a\x01\x00\x01\x00\x00\x00\x00;"), 0o600); err != nil {
		t.Fatal(err)
	}
	server := testservers.NewMailpit(t, "127.0.0.1").Start()
	n := start(t, brisk, "smtp://"+server.Addr, "--brand-logo", logo, "--brand-color", "#0a7d55")
	n.Call("PUT", "/v1/tenants/acme", `{"name":"Zoë <b>&\u202e =?utf-8?q?x?= Co","emails":["ops@acme.example"]}`).Want(http.StatusOK)
	endpoint := testkit.NewReceiver(t)
	endpoint.Handle(func(w http.ResponseWriter, _ testkit.Request) { http.Error(w, "buy pills", http.StatusGone) })
	n.Subscribe("acme", endpoint.URL+"/private-path?key=private-query", `"description":"<a href=x>Orders</a>"`)
	n.publish("acme")

	got := awaitMails(t, server, 1)[0]
	holds(t, got.Subject, "[Shop] "+wasDisabled+" (Zoë <b>& = ?utf-8?q?x?= Co)")
	holds(t, got.HTML, "Zoë &lt;b&gt;&amp;", "&lt;a href=x&gt;Orders", "#0a7d55", `src="cid:logo"`)
	holds(t, fmt.Sprint(got.Inline), "{logo image/gif}")
	lacks(t, fmt.Sprint(got, server.Headers(got)), "pills", "private-", "pombo", "tenant", "go-mail", "\u202e")
}

func TestAlertsPastTheCapWaitAndThenSayWhatIsTrue(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, database string) {
		server := testservers.NewMailpit(t, "127.0.0.1").Start()
		n := start(t, mail.Timing{Gather: 50 * time.Millisecond}, "smtp://"+server.Addr, "--database", database)
		setEmails(n.Service, "acme", "ops@acme.example").Want(http.StatusOK)
		for i := range 10 {
			n.breakEndpoint("acme", 410)
			awaitMails(t, server, i+1)
		}
		n.breakEndpoint("acme", 410)
		n.awaitLog("waits for its cap")
		n.breakEndpoint("acme", 410)
		n.awaitCount("pombo_mail_watched", 12)
		if got := len(server.Mails()); got != 10 {
			t.Fatalf("got %d mails, want 10", got)
		}
		day := (24 * time.Hour).Microseconds()
		testkit.Exec(t, n.App.Stores.DB, "UPDATE pombo_mail_sent SET at = at - $1", day)
		testkit.Exec(t, n.App.Stores.DB, "UPDATE pombo_mail SET due = due - $1", day)
		holds(t, awaitMails(t, server, 11)[10].Subject, "2 webhook endpoints were disabled")
	})
}

func TestAnErasedTenantsMailGoesWithIt(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, database string) {
		server := testservers.NewMailpit(t, "127.0.0.1").Start()
		n := start(t, brisk, "smtp://"+server.Addr, "--database", database)
		setEmails(n.Service, "acme", "ops@acme.example").Want(http.StatusOK)
		n.breakEndpoint("acme", 410)
		n.awaitQuiet(1)
		server.Stop()
		setEmails(asToken(n.Service, "acme"), "acme", "ops@acme.example", "new@acme.example").Want(http.StatusOK)
		n.awaitLog("connection refused")

		n.Call("DELETE", "/v1/tenants/acme", "").Want(http.StatusAccepted)
		n.awaitCount("pombo_mail", 0)
		n.awaitQuiet(0)
		wantSubjects(t, server.Start(), wasDisabled)
		lacks(t, n.Log()+n.Call("GET", "/v1/audit", "").Body, "@acme.example")
	})
}

package mail_test

import (
	"encoding/base64"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/pombo/pombo/internal/app"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

func TestLoginsAndTLS(t *testing.T) {
	t.Parallel()
	// Only 127.0.0.1 may get a login in the clear, so this address stands for a remote server.
	const remote, password, right = "127.0.0.2", "s3cr/et", "user:s3cr%2Fet@"
	authority := testservers.Authority(t)
	valid, misnamed := authority.Issue(t, remote), authority.Issue(t, "other.example")
	logins := filepath.Join(t.TempDir(), "logins")
	if err := os.WriteFile(logins, []byte("user:"+password+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	secured := func(c *testservers.Certificate, mode string) []string {
		return []string{"--smtp-tls-cert", c.File, "--smtp-tls-key", c.KeyFile, mode}
	}
	starttls, implicit, insecure := secured(valid, "--smtp-require-starttls"), secured(valid, "--smtp-require-tls"), []string{"--smtp-auth-allow-insecure"}
	for _, c := range []struct {
		name, url, host string
		server          []string
		caFile, failure string
	}{
		{"STARTTLS", "smtp://" + right, remote, starttls, authority.File, ""},
		{"implicit TLS", "smtps://" + right, remote, implicit, authority.File, ""},
		{"clear to loopback", "smtp://" + right, "127.0.0.1", insecure, "", ""},
		{"clear to another host", "smtp://" + right, remote, insecure, "", "does not support STARTTLS"},
		{"STARTTLS with an unknown authority", "smtp://" + right, remote, starttls, "", "unknown authority"},
		{"implicit TLS with an unknown authority", "smtps://" + right, remote, implicit, "", "unknown authority"},
		{"another host's certificate", "smtp://" + right, remote, secured(misnamed, "--smtp-require-starttls"), authority.File, "x509"},
		{"a wrong password", "smtp://user:s3cr@", remote, starttls, authority.File, "answered 535"},
		{"no login", "smtp://", remote, starttls, authority.File, "answered 530"},
	} {
		t.Run(c.name, func(t *testing.T) {
			server := testservers.NewMailpit(t, c.host, "--smtp-auth-file", logins).Start(c.server...)
			n := start(t, brisk, c.url+server.Addr, "--ca-file", c.caFile)
			setEmails(asToken(n.Service, "acme"), "acme", "ops@acme.example").Want(http.StatusOK)
			if c.failure == "" {
				awaitMails(t, server, 1)
			} else {
				n.awaitLog(c.failure)
				n.awaitCount("pombo_mail", 1)
				wantSubjects(t, server)
			}
			lacks(t, n.Log(), "s3cr", base64.StdEncoding.EncodeToString([]byte("\x00user\x00"+password)))
		})
	}
}

func TestARefusedAddressHoldsUpNoOtherAndIsNotToldOfARecovery(t *testing.T) {
	t.Parallel()
	server := testservers.NewMailpit(t, "127.0.0.1").Start("--smtp-allowed-recipients", "^ops@")
	n := start(t, brisk, "smtp://"+server.Addr)
	setEmails(n.Service, "acme", "left@acme.example", "ops@acme.example").Want(http.StatusOK)
	endpoint, _ := n.breakEndpoint("acme", 500)
	n.awaitQuiet(1)
	holds(t, n.Log(), "refused a mail", "550")
	lacks(t, n.Log(), "left@")

	server.Stop()
	server.Start()
	endpoint.Answer(200)
	n.publish("acme")
	n.awaitQuiet(0)
	wantSubjects(t, server, isFailing, hasRecovered)
}

func TestADeferredMailIsTriedAgain(t *testing.T) {
	t.Parallel()
	server := testservers.NewMailpit(t, "127.0.0.1").Start("--chaos-triggers", "Recipient:451:100")
	n := start(t, brisk, "smtp://"+server.Addr)
	setEmails(asToken(n.Service, "acme"), "acme", "ops@acme.example").Want(http.StatusOK)
	n.awaitLog("deferred a mail")
	server.Stop()
	server.Start()
	n.awaitQuiet(0)
	wantSubjects(t, server, confirmIt)
}

func TestBadSettingsAreRefusedWithoutQuotingThePassword(t *testing.T) {
	t.Parallel()
	const from = "hooks@shop.example"
	for _, c := range [][3]string{
		{"smtp://user:s3cret@127.0.0.1", "", "go together"},
		{"", from, "go together"},
		{"user:s3cret@127.0.0.1:25", from, "starts with smtp://"},
		{"smtp://user:s3cret/x@127.0.0.1", from, "percent-encoded"},
		{"smtp://127.0.0.1:1#s3cret@127.0.0.1", from, "%23"},
		{"smtp://user:s3cret@127.0.0.1:70000", from, "port"},
		{"smtp://s3cret@127.0.0.1", from, "both a user and a password"},
		{"smtp://user:s3cret@127.0.0.1", "Shop", "--mail-from"},
		{"smtp://user:s3cret@127.0.0.1", from + "\r\nBcc: x@shop.example", "--mail-from"},
	} {
		settings := testkit.Must(app.ParseSettings("--in-memory", "--listen", "127.0.0.1:0", "--smtp-url", c[0], "--mail-from", c[1]))(t)
		running, err := app.Start(t.Context(), settings, slog.New(slog.DiscardHandler))
		if err == nil {
			running.Close()
			t.Fatalf("%q was accepted", c)
		}
		holds(t, err.Error(), c[2])
		lacks(t, err.Error(), "s3cret")
	}
}

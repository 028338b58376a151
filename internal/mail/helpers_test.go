package mail_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/app"
	"github.com/pombo/pombo/internal/mail"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

var brisk = mail.Timing{FailingAfter: 300 * time.Millisecond, Gather: 200 * time.Millisecond}

type node struct {
	*testkit.Service
	t       *testing.T
	stop    func()
	logFile string
}

func onEachDatabase(t *testing.T, test func(t *testing.T, database string)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "pombo.db")) })
	t.Run("postgres", func(t *testing.T) { test(t, testservers.Database(t)) })
}

// start is testkit.Start for a node whose mail has its own timing. Later flags win.
func start(t *testing.T, timing mail.Timing, smtpURL string, flags ...string) *node {
	t.Helper()
	testservers.Require(t, "redis-server")
	settings := testkit.Must(app.ParseSettings(append([]string{
		"--listen", "127.0.0.1:0", "--data-dir", t.TempDir(), "--api-key", testkit.AdminKey, "--encryption-key", testkit.EncryptionKey,
		"--allow-network", "127.0.0.0/8", "--smtp-url", smtpURL, "--mail-from", "hooks@shop.example", "--brand-name", "Shop",
	}, flags...)...))(t)
	settings.MailTiming = timing
	log := testkit.Must(os.Create(filepath.Join(t.TempDir(), "log")))(t)
	running := testkit.Must(app.Start(t.Context(), settings, slog.New(slog.NewTextHandler(log, nil))))(t)
	n := &node{t: t, stop: sync.OnceFunc(running.Close), logFile: log.Name()}
	n.Service = (&testkit.Service{URL: running.URL, App: running}).In(t).As(testkit.AdminKey)
	t.Cleanup(func() {
		n.stop()
		if log.Close(); t.Failed() {
			t.Log(n.Log())
		}
	})
	return n
}

func (n *node) Log() string { return string(testkit.Must(os.ReadFile(n.logFile))(n.t)) }

func (n *node) awaitLog(text string) {
	n.t.Helper()
	testkit.Eventually(n.t, "the log to say "+text, func() bool { return strings.Contains(n.Log(), text) })
}

func (n *node) count(from string) int { return testkit.Count(n.t, n.App.Stores.DB, from) }

func (n *node) awaitCount(from string, want int) {
	n.t.Helper()
	testkit.Eventually(n.t, fmt.Sprint(want, " rows in ", from), func() bool { return n.count(from) == want })
}

// awaitQuiet waits until this many subscriptions are watched, and all that they caused has been sent.
func (n *node) awaitQuiet(watched int) {
	n.t.Helper()
	n.awaitCount("pombo_mail_watched", watched)
	n.awaitCount("pombo_mail WHERE due > 0", 0)
}

func setEmails(s *testkit.Service, tenant string, addresses ...string) testkit.Response {
	return s.Call("PUT", "/v1/tenants/"+tenant, `{"emails":`+strings.ReplaceAll(fmt.Sprintf("%q", addresses), `" "`, `","`)+"}")
}

func asToken(s *testkit.Service, tenant string) *testkit.Service {
	return s.As(testkit.Decode[struct {
		Token string `json:"token"`
	}](s.Call("POST", "/v1/tenants/"+tenant+"/tokens", "{}").Want(http.StatusCreated)).Token)
}

// breakEndpoint gives a tenant an endpoint that answers with a status, and one event for it.
func (n *node) breakEndpoint(tenant string, status int) (endpoint *testkit.Receiver, path string) {
	endpoint = testkit.NewReceiver(n.t, status)
	path = "/v1/tenants/" + tenant + "/subscriptions/" + n.Subscribe(tenant, endpoint.URL, `"retry_schedule":[]`).ID
	n.publish(tenant)
	return endpoint, path
}

func (n *node) publish(tenant string) {
	n.Publish(tenant, "order.paid", "{}")
	n.AwaitIdle(tenant)
}

func awaitMails(t *testing.T, server *testservers.Mailpit, count int) (mails []testservers.Mail) {
	t.Helper()
	testkit.Eventually(t, fmt.Sprint(count, " mails"), func() bool {
		mails = server.Mails()
		return len(mails) >= count
	})
	return mails
}

func wantSubjects(t *testing.T, server *testservers.Mailpit, want ...string) {
	t.Helper()
	var got []string
	for _, m := range server.Mails() {
		got = append(got, strings.TrimPrefix(m.Subject, "[Shop] "))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got the mails %q, want %q", got, want)
	}
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(strings.ToLower(text), strings.ToLower(part)) {
			t.Errorf("%q must not be in:\n%s", part, text)
		}
	}
}

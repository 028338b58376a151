package manual

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/pombo/pombo/internal/testkit"
)

const exportKeys = "set -a; . pombo-data/keys.env"

func TestTheQuickStartEndsInAVerifiedWebhook(t *testing.T) {
	t.Parallel()
	user, endpoint, scratch := newSession(t, testkit.Root(t)), freeAddress(t), t.TempDir()
	user.env = append(user.env, "POMBO_DATA_DIR="+scratch)
	steps := blocks(t, "README.md", "sh", "127.0.0.1:9000", endpoint)

	user.serve(steps[0])
	receiver := user.start(strings.TrimSpace(steps[1])+" --db "+filepath.Join(scratch, "inbox.db"), endpoint)
	id := regexp.MustCompile(`Published event (\S+), with 1 delivery`).FindStringSubmatch(user.run(steps[2]))
	if id == nil {
		t.Fatal("no delivery was made")
	}
	testkit.Eventually(t, "the receiver to handle "+id[1], func() bool { return strings.Contains(receiver.Output(), "handled "+id[1]) })
}

// guide is a page whose first block serves and whose others use the service.
type guide struct {
	*session
	endpoint *testkit.Receiver
	output   string
}

func follow(t *testing.T, page string) guide {
	t.Parallel()
	user, endpoint := newSession(t, t.TempDir()), testkit.NewReceiver(t)
	steps := blocks(t, page, "sh", "127.0.0.1:8080", user.address, "http://127.0.0.1:3000", endpoint.URL)
	user.serve(steps[0])
	return guide{user, endpoint, user.run(steps[1:]...)}
}

func (g guide) awaitBody(text string) {
	g.t.Helper()
	testkit.Eventually(g.t, "a webhook with "+text, func() bool {
		return slices.ContainsFunc(g.endpoint.Requests(), func(r testkit.Request) bool { return strings.Contains(r.Body, text) })
	})
}

func TestSending(t *testing.T) {
	g := follow(t, "docs/sending.md")
	holds(t, g.output, `"portal_url"`, `"event_id":"invoice-1042-paid"`)
	g.awaitBody(`"data":{"invoice": 1041, "amount": 49.00}`)
	g.awaitBody(`"type":"invoice.voided"`)

	holds(t, g.runGo(exportKeys, blocks(t, "docs/sending.md", "go", "127.0.0.1:8080", g.address)[0]), "billing ")
	g.awaitBody(`{"invoice": 1045}`)
}

func TestCommandLine(t *testing.T) {
	g := follow(t, "docs/cli.md")
	holds(t, g.output, "Published 2 events, with 2 deliveries.", "/portal", "The signature is valid.")
	g.awaitBody(`{"invoice": 1043}`)
}

func TestBackup(t *testing.T) {
	holds(t, follow(t, "docs/backup.md").output, "Imported ", "invariant")
}

func TestReceivingInGo(t *testing.T) {
	t.Parallel()
	service := testkit.Start(t)
	subscription := service.Subscribe("acme", testkit.NewReceiver(t).URL)
	service.Publish("acme", "invoice.paid", `{"cents":100}`)

	var program strings.Builder
	if err := template.Must(template.ParseFiles("testdata/receiving.go.tmpl")).Execute(&program, blocks(t, "docs/receiving.md", "go")); err != nil {
		t.Fatal(err)
	}
	user := newSession(t, t.TempDir())
	user.env = append(user.env, "URL="+service.URL, "TOKEN="+testkit.AdminKey, "SUBSCRIPTION="+subscription.ID,
		"WEBHOOK_SECRET="+subscription.Secret, "DB="+filepath.Join(user.dir, "receiver.db"))
	holds(t, user.runGo("", program.String()), "credits 1\n", "payment p1 is pending\n", "answered 200\n", "credited 4200\n", "credited 100\n")
}

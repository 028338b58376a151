package receiverkit_test

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	stripe "github.com/stripe/stripe-go/v87/webhook"

	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/receiverkit/internal/testkit"
	"github.com/pombo/pombo/signing"
)

// These requests are signed by the providers' own libraries, not by ours.

const libraryBody = `{"id":"evt_1","type":"invoice.paid","data":` + awkwardData + `}`

func TestStripesLibrary(t *testing.T) {
	signed := stripe.GenerateTestSignedPayload(&stripe.UnsignedPayload{Payload: []byte(libraryBody), Secret: secret})
	verifiesUnlessAltered(t, "Stripe", http.Header{"Stripe-Signature": {signed.Header}})
}

func TestStandardWebhooksLibrary(t *testing.T) {
	library, now := testkit.Must(standardwebhooks.NewWebhook(secret)), time.Now()
	verifiesUnlessAltered(t, "Standard", http.Header{
		"Webhook-Id":        {"evt_1"},
		"Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)},
		"Webhook-Signature": {testkit.Must(library.Sign("evt_1", now, []byte(libraryBody)))},
	})
}

func TestGitHubsLibrary(t *testing.T) {
	sign := exec.Command(testservers.Require(t, "node"), "testdata/libraries/sign.js")
	if _, err := os.Stat("testdata/libraries/node_modules"); err != nil {
		testservers.Missing(t, "@octokit/webhooks-methods (npm ci in receiverkit/testdata/libraries)")
	}
	sign.Env = append(os.Environ(), "WEBHOOK_SECRET="+secret)
	sign.Stdin, sign.Stderr = strings.NewReader(libraryBody), t.Output()

	signature, err := sign.Output()
	testkit.Check(t, err)
	verifiesUnlessAltered(t, "GitHub", http.Header{"X-Hub-Signature-256": {string(signature)}, "X-Github-Delivery": {"evt_1"}})
}

func verifiesUnlessAltered(t *testing.T, provider string, header http.Header) {
	t.Helper()
	verifier, _ := pair(provider)
	if event, err := verifier.Verify(header, []byte(libraryBody), time.Now()); err != nil || event.ID != "evt_1" {
		t.Fatalf("got %q, %v", event.ID, err)
	}
	for i := range len(libraryBody) {
		altered := []byte(libraryBody)
		altered[i] ^= 1
		if _, err := verifier.Verify(header, altered, time.Now()); !errors.Is(err, signing.ErrMismatch) {
			t.Errorf("byte %d altered: got %v", i, err)
		}
	}
}

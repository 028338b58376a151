package receiverkit_test

import (
	"context"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/pombo/pombo/client"
	servicekit "github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/receiverkit"
	"github.com/pombo/pombo/receiverkit/internal/testkit"
	"github.com/pombo/pombo/receiverkit/reconcile"
	"github.com/pombo/pombo/signing"
)

// These tests take their requests, and their feed, from the service itself.

func TestDocumentedVerifiersFollowARotationOfRealDeliveries(t *testing.T) {
	eachDocumentedVerifier(t, func(t *testing.T, url string, server *testservers.Process) {
		service := servicekit.Start(t)
		subscription := service.Subscribe("acme", url, `"secret":"`+otherSecret+`"`)
		deliver := func(want client.DeliveryStatus) {
			t.Helper()
			id := service.Publish("acme", "invoice.paid", awkwardData)
			service.AwaitStatus("acme", id, want)
			if want == client.Succeeded {
				testkit.Await(t, id+" is printed", func() bool { return strings.Contains(server.Output(), "verified "+id) })
			}
		}
		rotate := func(body string) {
			service.Call("POST", "/v1/tenants/acme/subscriptions/"+subscription.ID+"/secret/rotate", body).Want(200)
		}

		deliver(client.Failed)
		rotate(`{"secret":"` + secret + `"}`)
		deliver(client.Succeeded) // the verifier's secret is the newer of two
		rotate(`{}`)
		deliver(client.Succeeded) // and then the second of three
		rotate(`{"grace":"0s"}`)
		deliver(client.Failed)
	})
}

func TestRealBatchesAndTestEventsVerifyUnderEveryProfile(t *testing.T) {
	service := servicekit.Start(t)
	for _, name := range signing.BuiltinNames() {
		key := secret
		if name == "ed25519" {
			key = testkit.Must(signing.NewKey(secret)).PublicKey()
		}
		handled := make(chan receiverkit.Event, 10)
		endpoint := httptest.NewServer(receiverkit.New(testkit.Must(receiverkit.Profile(signing.Builtin(name), key)),
			func(_ context.Context, event receiverkit.Event) error {
				handled <- event
				return nil
			}, receiverkit.Options{}))
		defer endpoint.Close()

		subscription := service.Subscribe(name, endpoint.URL, `"secret":"`+secret+`"`, `"signing":["`+name+`"]`, `"batch":{"max_events":2,"max_wait":"60s"}`)
		ids := []string{service.Publish(name, "a", awkwardData), service.Publish(name, "a", awkwardData)}
		service.AwaitStatus(name, ids[1], client.Succeeded)
		service.Call("POST", "/v1/tenants/"+name+"/subscriptions/"+subscription.ID+"/test", "{}").Want(200)
		if len(handled) != 3 {
			t.Fatalf("%s: handled %d events, want 3", name, len(handled))
		}
		for range ids {
			if event := <-handled; !slices.Contains(ids, event.ID) || event.Tenant != name || event.Test || string(event.Data) != awkwardData {
				t.Errorf("%s: got %+v", name, event)
			}
		}
		if event := <-handled; !event.Test {
			t.Errorf("%s: got %+v for a test", name, event)
		}
	}
}

func TestAReconcilerFindsWhatTheServiceDidNotDeliver(t *testing.T) {
	for name, body := range map[string]string{"Pombo": "envelope", "Standard": "envelope", "PomboRaw": "raw"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			handled := make(chan receiverkit.Event, 10)
			store := testkit.SQLite(t).Store(t)
			verifier, _ := pair(name)
			receiver := receiverkit.New(verifier, func(_ context.Context, event receiverkit.Event) error {
				handled <- event
				return nil
			}, receiverkit.Options{Store: store})
			endpoint := httptest.NewServer(receiver)
			defer endpoint.Close()

			service := servicekit.Start(t)
			acme := service.Tenant("acme")
			subscription := service.Subscribe("acme", endpoint.URL, `"secret":"`+secret+`"`, `"body":"`+body+`"`, `"event_types":["invoice.*"]`)
			delivered := service.Publish("acme", "invoice.paid", awkwardData)
			service.AwaitStatus("acme", delivered, client.Succeeded)
			testkit.Must(acme.Pause(t.Context(), subscription.ID))
			service.Publish("acme", "not.wanted", awkwardData)
			missed := service.Publish("acme", "invoice.paid", awkwardData)

			token := testkit.Must(acme.CreateToken(t.Context(), 0))
			feed := reconcile.Feed{URL: service.URL, Token: token.Token, Tenant: "acme", SubscriptionID: subscription.ID}
			testkit.Check(t, testkit.Must(reconcile.New(feed, receiver, store, reconcile.Options{})).CatchUp(t.Context()))
			if len(handled) != 2 {
				t.Fatalf("handled %d events after catching up, want 2", len(handled))
			}
			testkit.Must(acme.Resume(t.Context(), subscription.ID))
			service.AwaitStatus("acme", missed, client.Succeeded)

			for _, want := range []string{delivered, missed} {
				if event := <-handled; event.ID != want || string(event.Data) != awkwardData {
					t.Errorf("got %s with %s, want %s", event.ID, event.Data, want)
				}
			}
			if len(handled) > 0 {
				t.Errorf("the late webhook of %s was handled again", missed)
			}
		})
	}
}

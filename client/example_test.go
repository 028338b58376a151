package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/app"
)

func Example() {
	ctx := context.Background()
	url, key, stop := startService()
	defer stop()

	pombo, err := client.New(url, key)
	if err != nil {
		log.Panic(err)
	}
	acme := pombo.Tenant("acme")

	// An id from your own records makes the call safe to repeat, even after a restart.
	event := client.Event{ID: "invoice-1042-paid", Type: "invoice.paid", Data: []byte(`{"amount": 49.00}`)}
	for range 2 {
		if _, err := acme.Publish(ctx, event); err != nil {
			log.Panic(err)
		}
	}

	for stored, err := range acme.Events(ctx, client.EventFilter{Type: "invoice.paid"}) {
		if err != nil {
			log.Panic(err)
		}
		fmt.Println(stored.ID, string(stored.Data))
	}
	// Output: invoice-1042-paid {"amount": 49.00}
}

func ExampleTenant_Subscribe() {
	ctx := context.Background()
	acme, stop := exampleTenant()
	defer stop()

	subscription, err := acme.Subscribe(ctx, client.NewSubscription{
		URL:        "http://127.0.0.1:3000/webhooks",
		EventTypes: []string{"invoice.*"},
		Filter:     "data.amount >= 1000",
	})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(subscription.Status, subscription.Secret[:6])
	// Output: active whsec_
}

func ExampleTenant_Follow() {
	ctx := context.Background()
	acme, stop := exampleTenant()
	defer stop()
	_, err := acme.PublishBatch(ctx, []client.Event{
		{Type: "order.placed", Data: []byte(`{"order": 7}`)},
		{Type: "order.shipped", Data: []byte(`{"order": 7}`)},
	})
	if err != nil {
		log.Panic(err)
	}

	for event, err := range acme.Follow(ctx, client.FeedQuery{}) {
		if client.Temporary(err) {
			continue // Follow goes on from where it was
		} else if err != nil {
			log.Panic(err)
		}
		fmt.Println(event.Type) // then save event.Cursor, to start from there next time
		if event.Type == "order.shipped" {
			break
		}
	}
	// Output:
	// order.placed
	// order.shipped
}

func ExampleError() {
	acme, stop := exampleTenant()
	defer stop()

	_, err := acme.Subscribe(context.Background(), client.NewSubscription{URL: "acme.example"})
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		fmt.Println(errors.Is(err, client.ErrInvalid), refusal.Status, refusal.Detail)
	}
	// Output: true 422 url: must start with https:// and a host
}

// startService runs what pombo serve --in-memory does.
func startService() (url, key string, stop func()) {
	settings := must(app.ParseSettings("--in-memory", "--listen", "127.0.0.1:0", "--allow-network", "127.0.0.1/32"))
	node := must(app.Start(context.Background(), settings, slog.New(slog.DiscardHandler)))
	return node.URL, node.Settings.APIKey, node.Close
}

func exampleTenant() (acme client.Tenant, stop func()) {
	url, key, stop := startService()
	return must(client.New(url, key)).Tenant("acme"), stop
}

package receiverkit_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/pombo/pombo/receiverkit"
	"github.com/pombo/pombo/receiverkit/receivertest"
)

func Example() {
	const secret = "the subscription's secret"
	verifier, err := receiverkit.Pombo(secret)
	if err != nil {
		log.Fatal(err)
	}
	handle := func(_ context.Context, event receiverkit.Event) error {
		fmt.Println("working on", event.ID)
		return nil
	}
	receiver := receiverkit.New(verifier, handle, receiverkit.Options{
		Observe: func(result receiverkit.Result) { fmt.Println(result.Outcome.Status(), result.Outcome) },
	})

	pombo, event := receivertest.Pombo(secret), receivertest.Event{ID: "evt_1"}
	receiver.ServeHTTP(httptest.NewRecorder(), pombo.Signed(event))
	receiver.ServeHTTP(httptest.NewRecorder(), pombo.Signed(event))
	receiver.ServeHTTP(httptest.NewRecorder(), pombo.Tampered(event))
	// Output:
	// working on evt_1
	// 200 handled
	// 200 duplicate
	// 401 refused
}

func ExampleRoutes() {
	type invoice struct {
		Cents int `json:"cents"`
	}
	routes := receiverkit.Routes{
		"invoice.paid": receiverkit.Typed(func(_ context.Context, _ receiverkit.Event, paid invoice) error {
			fmt.Println("paid", paid.Cents)
			return nil
		}),
	}

	for _, eventType := range []string{"invoice.paid", "a type added last week"} {
		if err := routes.Handle(context.Background(), receiverkit.Event{Type: eventType, Data: []byte(`{"cents":4200}`)}); err != nil {
			log.Fatal(err)
		}
	}
	// Output: paid 4200
}

func ExampleMiddleware() {
	const secret = "the webhook's secret"
	verifier, err := receiverkit.GitHub(secret)
	if err != nil {
		log.Fatal(err)
	}
	existing := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		event, _ := receiverkit.EventFrom(r.Context())
		fmt.Println("GitHub says", event.Type)
	})
	protected := receiverkit.Middleware(verifier, receiverkit.Options{})(existing)

	for _, req := range receivertest.GitHub(secret).Duplicates(receivertest.Event{Type: "push"}, 3) {
		protected.ServeHTTP(httptest.NewRecorder(), req)
	}
	// Output: GitHub says push
}

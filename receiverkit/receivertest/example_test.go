package receivertest_test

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
	const secret = "the endpoint's secret"
	verifier, err := receiverkit.Stripe(secret)
	if err != nil {
		log.Fatal(err)
	}
	endpoint := receiverkit.New(verifier, func(context.Context, receiverkit.Event) error { return nil }, receiverkit.Options{})

	stripe, event := receivertest.Stripe(secret), receivertest.Event{Type: "invoice.paid", Data: `{"cents":4200}`}
	for _, request := range []*http.Request{stripe.Signed(event), stripe.Stale(event), stripe.Tampered(event), stripe.Unsigned(event)} {
		reply := httptest.NewRecorder()
		endpoint.ServeHTTP(reply, request)
		fmt.Println(reply.Code)
	}
	// Output:
	// 200
	// 401
	// 401
	// 401
}

package reconcile_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/pombo/pombo/receiverkit"
	"github.com/pombo/pombo/receiverkit/reconcile"
)

func ExampleReconciler_CatchUp() {
	pombo := httptest.NewServer(http.HandlerFunc(feedOfOneEvent))
	defer pombo.Close()
	verifier, err := receiverkit.Pombo("the subscription's secret")
	if err != nil {
		log.Panic(err)
	}
	receiver := receiverkit.New(verifier, func(_ context.Context, event receiverkit.Event) error {
		fmt.Println("handled", event.ID)
		return nil
	}, receiverkit.Options{})

	// A redisstore.Store or a sqlstore.Store keeps the cursor across restarts.
	reconciler, err := reconcile.New(reconcile.Feed{URL: pombo.URL, Token: "the tenant's token", Tenant: "acme"}, receiver, cursors{}, reconcile.Options{})
	if err != nil {
		log.Panic(err)
	}
	if err := reconciler.CatchUp(context.Background()); err != nil {
		log.Panic(err)
	}
	// Output: handled evt_1
}

func feedOfOneEvent(w http.ResponseWriter, r *http.Request) {
	events := `{"id":"evt_1","tenant":"acme","type":"invoice.paid","data":{}}`
	if r.FormValue("cursor") == "end" {
		events = ""
	}
	fmt.Fprintf(w, `{"data":[%s],"next_cursor":"end"}`, events)
}

type cursors map[string]string

func (c cursors) LoadCursor(_ context.Context, name string) (string, error) { return c[name], nil }

func (c cursors) SaveCursor(_ context.Context, name, cursor string) error {
	c[name] = cursor
	return nil
}

package inbox_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"net/http/httptest"

	_ "modernc.org/sqlite"

	"github.com/pombo/pombo/receiverkit"
	"github.com/pombo/pombo/receiverkit/inbox"
	"github.com/pombo/pombo/receiverkit/receivertest"
	"github.com/pombo/pombo/receiverkit/sqlstore"
)

func Example() {
	ctx, stop := context.WithCancel(context.Background())
	db, err := sql.Open("sqlite", ":memory:") // for a file, use sqlstore.OpenSQLite
	if err != nil {
		log.Fatal(err)
	}
	db.SetMaxOpenConns(1)

	store, err := sqlstore.New(ctx, db, sqlstore.SQLite, sqlstore.Options{})
	if err != nil {
		log.Fatal(err)
	}
	box, err := inbox.New(ctx, store)
	if err != nil {
		log.Fatal(err)
	}
	verifier, err := receiverkit.Stripe("the endpoint's secret")
	if err != nil {
		log.Fatal(err)
	}

	reply := httptest.NewRecorder()
	request := receivertest.Stripe("the endpoint's secret").Signed(receivertest.Event{Type: "invoice.paid"})
	box.Receiver(verifier, receiverkit.Options{}).ServeHTTP(reply, request)
	fmt.Println("answered", reply.Code)

	box.Run(ctx, func(ctx context.Context, event receiverkit.Event) error {
		defer stop()
		return store.Once(ctx, event, func(*sql.Tx) error {
			fmt.Println("in a transaction:", event.Type)
			return nil
		})
	}, inbox.Options{})
	// Output:
	// answered 200
	// in a transaction: invoice.paid
}

package sqlstore_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"

	_ "modernc.org/sqlite"

	"github.com/pombo/pombo/receiverkit"
	"github.com/pombo/pombo/receiverkit/sqlstore"
)

func ExampleStore_Once() {
	ctx := context.Background()
	db, err := sql.Open("sqlite", ":memory:") // for a file, use OpenSQLite
	if err != nil {
		log.Panic(err)
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	store, err := sqlstore.New(ctx, db, sqlstore.SQLite, sqlstore.Options{})
	if err != nil {
		log.Panic(err)
	}

	event := receiverkit.Event{Source: "pombo", Tenant: "acme", ID: "evt_1"}
	for range 2 {
		err := store.Once(ctx, event, func(*sql.Tx) error {
			fmt.Println("this commits with the id of", event.ID)
			return nil
		})
		fmt.Println("duplicate:", errors.Is(err, receiverkit.ErrDuplicate)) // a Handler returns err as it is
	}
	// Output:
	// this commits with the id of evt_1
	// duplicate: false
	// duplicate: true
}

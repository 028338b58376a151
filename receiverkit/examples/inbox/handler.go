package main

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/pombo/pombo/receiverkit"
)

// effects stands for your own tables. It has no unique key: receiverkit alone keeps duplicates out.
const createEffects = `CREATE TABLE IF NOT EXISTS effects (source TEXT NOT NULL, id TEXT NOT NULL, type TEXT NOT NULL)`

// handle takes events of every type. To tell them apart, see receiverkit.Routes.
func (db *database) handle(ctx context.Context, event receiverkit.Event) error {
	return db.store.Once(ctx, event, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO effects VALUES ($1, $2, $3)`, event.Source, event.ID, event.Type)
		if err != nil {
			return err
		}
		// Printing cannot be rolled back, so a crash just here repeats the line, but never the row.
		_, err = fmt.Println("handled", event.ID)
		return err
	})
}

package main

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"strings"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/pombo/pombo/receiverkit/inbox"
	"github.com/pombo/pombo/receiverkit/sqlstore"
)

const postgresConnections = 16

type database struct {
	store *sqlstore.Store
	inbox *inbox.Inbox
}

func openDatabase(ctx context.Context, location string, mayCreate bool) (*database, error) {
	db, dialect, err := connect(ctx, location, mayCreate)
	if err != nil {
		return nil, err
	}
	store, err := sqlstore.New(ctx, db, dialect, sqlstore.Options{})
	if err != nil {
		return nil, err
	}
	box, err := inbox.New(ctx, store)
	return &database{store: store, inbox: box}, err
}

func connect(ctx context.Context, location string, mayCreate bool) (*sql.DB, sqlstore.Dialect, error) {
	if strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://") {
		db, err := sql.Open("pgx", location)
		if err != nil {
			return nil, "", err
		}
		db.SetMaxOpenConns(postgresConnections)
		db.SetMaxIdleConns(postgresConnections)
		return db, sqlstore.Postgres, nil
	}

	if _, err := os.Stat(location); err != nil && !mayCreate {
		return nil, "", fmt.Errorf("%w; give --db the receiver's file", err)
	}
	db, err := sqlstore.OpenSQLite(ctx, location)
	return db, sqlstore.SQLite, err
}

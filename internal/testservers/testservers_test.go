package testservers_test

import (
	"database/sql"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/testservers"
)

func TestRedisRestartsInItsDirectory(t *testing.T) {
	server := testservers.Redis(t, "--appendonly", "yes", "--appendfsync", "always")
	client := redis.NewClient(&redis.Options{Addr: server.Addr})
	defer client.Close()
	if err := client.Set(t.Context(), "bird", "pigeon", 0).Err(); err != nil {
		t.Fatal(err)
	}

	server.Kill()
	server.Restart()

	if got, err := client.Get(t.Context(), "bird").Result(); got != "pigeon" {
		t.Fatalf("after a restart: got %q, %v", got, err)
	}
}

func TestEveryDatabaseIsEmpty(t *testing.T) {
	for _, url := range []string{testservers.Postgres(t), testservers.Database(t), testservers.Database(t)} {
		db, err := sql.Open("pgx", url)
		if err != nil {
			t.Fatal(err)
		}
		var tables int
		err = db.QueryRowContext(t.Context(), `SELECT count(*) FROM pg_tables WHERE schemaname = 'public'`).Scan(&tables)
		if db.Close(); err != nil || tables != 0 {
			t.Fatalf("got %d tables, %v", tables, err)
		}
		testservers.Exec(t, url, "CREATE TABLE birds (name TEXT)")
	}
}

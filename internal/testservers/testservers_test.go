package testservers_test

import (
	"database/sql"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/testservers"
)

func TestRedisKeepsItsDataThroughAKill(t *testing.T) {
	server := testservers.Redis(t)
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

func TestRedisArgumentsOverrideTheDefaults(t *testing.T) {
	client := redis.NewClient(&redis.Options{Addr: testservers.Redis(t, "--appendfsync", "everysec").Addr})
	defer client.Close()

	if got, err := client.ConfigGet(t.Context(), "appendfsync").Result(); got["appendfsync"] != "everysec" {
		t.Fatalf("got %v, %v", got, err)
	}
}

func TestPostgresIsEmpty(t *testing.T) {
	db, err := sql.Open("pgx", testservers.Postgres(t))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()

	var tables int
	err = db.QueryRowContext(t.Context(), `SELECT count(*) FROM pg_tables WHERE schemaname = 'public'`).Scan(&tables)
	if err != nil || tables != 0 {
		t.Fatalf("got %d tables, %v", tables, err)
	}
}

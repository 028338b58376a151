package redisstore_test

import (
	"errors"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/receiverkit"
	"github.com/pombo/pombo/receiverkit/internal/testkit"
	"github.com/pombo/pombo/receiverkit/redisstore"
)

func TestIDsAndCursorsSurviveARestartOfRedis(t *testing.T) {
	ctx, server := t.Context(), testservers.Redis(t, "--appendonly", "yes", "--appendfsync", "always")
	client := redis.NewClient(&redis.Options{Addr: server.Addr})
	defer client.Close()
	store := redisstore.New(client, redisstore.Options{Prefix: "shop:"})
	claim := receiverkit.Claim{Key: "pombo/acme/evt_1", Owner: "first", Lease: time.Hour}

	if cursor, err := store.LoadCursor(ctx, "acme"); cursor != "" || err != nil {
		t.Errorf("before any is saved: got %q, %v", cursor, err)
	}
	testkit.Check(t, store.Claim(ctx, claim))
	testkit.Check(t, store.Finish(ctx, claim))
	testkit.Check(t, store.SaveCursor(ctx, "acme", "c1"))
	server.Restart()

	if err := store.Claim(ctx, claim); !errors.Is(err, receiverkit.ErrDuplicate) {
		t.Errorf("got %v", err)
	}
	if cursor, err := store.LoadCursor(ctx, "acme"); cursor != "c1" {
		t.Errorf("got %q, %v", cursor, err)
	}
	if ttl := client.TTL(ctx, "shop:id:pombo/acme/evt_1").Val(); ttl.Round(24*time.Hour) != receiverkit.DefaultRetention {
		t.Errorf("the id expires in %v", ttl)
	}
}

package redisstore_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/receiverkit"
	"github.com/pombo/pombo/receiverkit/receivertest"
	"github.com/pombo/pombo/receiverkit/redisstore"
)

func Example() {
	server, err := miniredis.Run() // in place of your Redis
	if err != nil {
		log.Panic(err)
	}
	defer server.Close()
	const secret = "the subscription's secret"
	verifier, err := receiverkit.Pombo(secret)
	if err != nil {
		log.Panic(err)
	}

	// Each of three processes gets a copy of one event.
	for process, request := range receivertest.Pombo(secret).Duplicates(receivertest.Event{ID: "evt_1"}, 3) {
		handle := func(_ context.Context, event receiverkit.Event) error {
			fmt.Println("process", process, "handles", event.ID)
			return nil
		}
		store := redisstore.New(redis.NewClient(&redis.Options{Addr: server.Addr()}), redisstore.Options{})
		receiverkit.New(verifier, handle, receiverkit.Options{Store: store}).ServeHTTP(httptest.NewRecorder(), request)
	}
	// Output: process 0 handles evt_1
}
